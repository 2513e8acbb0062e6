#include "neighbors/knn_graph.hpp"

#include <cmath>

#include "neighbors/knn.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::neighbors {
namespace {

/// w = exp(−(d − nearest d)/σ), with σ such that the weights add up to log₂(k + 1).
std::vector<KnnGraph::Edge> umap_weights(std::span<const Neighbour> found) {
    std::vector<float> excess;
    for (const Neighbour& each : found)
        excess.push_back(std::sqrt(each.squared_distance) - std::sqrt(found[0].squared_distance));
    const float range = std::max(excess.back(), 1e-30F);
    const float target = std::log2(static_cast<float>(found.size() + 1));
    std::vector<KnnGraph::Edge> edges(found.size());
    float sigma = 0.5;  // relative to the range; found by bisection on a log scale
    for (int round = 0; round < 10; ++round) {
        float total = 0;
        for (std::size_t i = 0; i < found.size(); ++i) {
            edges[i] = {found[i].point, std::exp(-excess[i] / range / sigma)};
            total += edges[i].weight;
        }
        sigma *= std::exp2(std::ldexp(total > target ? -2.F : 2.F, -round));
    }
    return edges;
}

}  // namespace

KnnGraph::KnnGraph(MatrixView<const float> points, Index k) : edges_(points.rows) {
    k = std::min(k, points.rows - 1);
    const auto found = exact_knn(points, k);
    parallel_for(size(), [&](Index i) { edges_[i] = umap_weights(found.row(i)); });

    // Fuzzy union: opposite edges of weights a and b both get a + b − a·b.
    for (Index i = 0; i < size(); ++i) {
        for (Edge& edge : std::span(edges_[i]).first(k)) {
            const auto theirs = std::span(edges_[edge.to]).first(k);
            const auto back = std::ranges::find(theirs, i, &Edge::to);
            if (back == theirs.end()) {
                edges_[edge.to].push_back({static_cast<std::int32_t>(i), edge.weight});
            } else if (i < edge.to) {
                edge.weight = back->weight = edge.weight + back->weight * (1 - edge.weight);
            }
        }
    }
}

Index KnnGraph::sample_neighbour(Index point, Random& random) const {
    double rest = 0;
    for (const Edge& edge : edges_[point]) rest += edge.weight;
    rest *= random.uniform();
    for (const Edge& edge : edges_[point]) {
        rest -= edge.weight;
        if (rest <= 0) return edge.to;
    }
    return edges_[point].front().to;
}

}  // namespace latent::neighbors
