#include "neighbors/knn_graph.hpp"

#include <cmath>

#include "neighbors/knn_forest.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::neighbors {
namespace {

/// w = exp(−(d − nearest d)/σ), with σ such that the weights add up to log₂(k + 1).
std::vector<Graph::Edge> umap_weights(std::span<const Neighbour> found) {
    std::vector<float> excess;
    for (const Neighbour& each : found)
        excess.push_back(std::sqrt(each.squared_distance) - std::sqrt(found[0].squared_distance));
    const float range = std::max(excess.back(), 1e-30F);
    const float target = std::log2(static_cast<float>(found.size() + 1));
    std::vector<Graph::Edge> edges(found.size());
    float sigma = 0.5;  // relative to the range; found by bisection on a log scale
    for (int round = 0; round < 10; ++round) {
        float total = 0;
        for (std::size_t i = 0; i < found.size(); ++i) {
            edges[i] = {found[i].point, std::exp(-excess[i] / range / sigma),
                        found[i].squared_distance};
            total += edges[i].weight;
        }
        sigma *= std::exp2(std::ldexp(total > target ? -2.F : 2.F, -round));
    }
    return edges;
}

}  // namespace

std::vector<double> Graph::volumes() const {
    std::vector<double> result(size());
    for (Index i = 0; i < size(); ++i) {
        for (const Edge& edge : edges[i]) result[i] += edge.weight;
    }
    return result;
}

Index Graph::sample_neighbour(Index node, Random& random) const {
    double rest = 0;
    for (const Edge& edge : edges[node]) rest += edge.weight;
    rest *= random.uniform();
    for (const Edge& edge : edges[node]) {
        rest -= edge.weight;
        if (rest <= 0) return edge.to;
    }
    return node;
}

Graph Graph::subgraph(std::span<const Index> nodes) const {
    std::vector<std::int32_t> numbers(size(), -1);
    for (std::int32_t next = 0; const Index node : nodes) numbers[node] = next++;
    Graph result;
    for (const Index node : nodes) {
        auto& own = result.edges.emplace_back(edges[node]);
        for (Edge& edge : own) edge.to = numbers[edge.to];
        std::erase_if(own, [](const Edge& edge) { return edge.to < 0; });
    }
    return result;
}

Graph knn_graph(const Matrix<float>& points, Index k) {
    k = std::min(k, points.rows() - 1);
    Graph graph;
    auto& edges = graph.edges;
    edges.resize(points.rows());
    if (k == 0) return graph;
    const auto found = approximate_knn(points, k);
    parallel_for(graph.size(), [&](Index i) { edges[i] = umap_weights(found.row(i)); });

    // Fuzzy union: opposite edges of weights a and b both get a + b − a·b.
    for (std::int32_t i = 0; i < graph.size(); ++i) {
        for (Graph::Edge& edge : std::span(edges[i]).first(k)) {
            const auto theirs = std::span(edges[edge.to]).first(k);
            const auto back = std::ranges::find(theirs, i, &Graph::Edge::to);
            if (back == theirs.end()) {
                edges[edge.to].push_back({i, edge.weight, edge.squared_distance});
            } else if (i < edge.to) {
                edge.weight = back->weight = edge.weight + back->weight * (1 - edge.weight);
            }
        }
    }
    for (auto& own : edges) own.shrink_to_fit();
    return graph;
}

}  // namespace latent::neighbors
