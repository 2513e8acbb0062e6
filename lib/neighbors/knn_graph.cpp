#include "neighbors/knn_graph.hpp"

#include <cmath>

#include "neighbors/knn.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::neighbors {
namespace {

/// w = exp(−(d − least d)/σ), with σ such that the weights add up to log₂(count + 1).
std::vector<KnnGraph::Edge> weigh(std::span<const Neighbour> found) {
    std::vector<float> excess;
    for (const Neighbour& each : found)
        excess.push_back(std::sqrt(each.squared_distance) - std::sqrt(found[0].squared_distance));
    const float range = std::max(excess.back(), 1e-30F);
    const float wanted = std::log2(static_cast<float>(found.size() + 1));
    std::vector<KnnGraph::Edge> edges(found.size());
    float sigma = 0.5;  // as a share of the range; by bisection of its logarithm
    for (int round = 0; round < 10; ++round) {
        float total = 0;
        for (std::size_t i = 0; i < found.size(); ++i) {
            edges[i] = {found[i].point, std::exp(-excess[i] / range / sigma)};
            total += edges[i].weight;
        }
        sigma *= std::exp2(std::ldexp(total > wanted ? -2.F : 2.F, -round));
    }
    return edges;
}

}  // namespace

KnnGraph::KnnGraph(MatrixView<const float> points, Index count) : edges_(points.rows) {
    count = std::min(count, points.rows - 1);
    const auto found = nearest(points, count);
    parallel_for(size(), [&](Index i) { edges_[i] = weigh(found.row(i)); });

    // Two opposite edges a and b become one of a + b − a·b.
    for (Index i = 0; i < size(); ++i) {
        for (Edge& edge : std::span(edges_[i]).first(count)) {
            const auto theirs = std::span(edges_[edge.to]).first(count);
            const auto back = std::ranges::find(theirs, i, &Edge::to);
            if (back == theirs.end()) {
                edges_[edge.to].push_back({static_cast<std::int32_t>(i), edge.weight});
            } else if (i < edge.to) {
                edge.weight = back->weight = edge.weight + back->weight * (1 - edge.weight);
            }
        }
    }
}

Index KnnGraph::draw(Index point, Random& random) const {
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
