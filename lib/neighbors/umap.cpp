#include "neighbors/umap.hpp"

#include <array>
#include <cmath>

#include "checkpoint/scope.hpp"
#include "math/matmul.hpp"
#include "math/stats/pca.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"

namespace latent::neighbors {
namespace {

constexpr Index dimensions = 4;
constexpr Index epochs = 200;
constexpr Index negative_samples = 4;
constexpr float initial_deviation = 5;   // along the first principal axis
constexpr double initial_jitter = 0.01;  // lets equal points separate
constexpr float softening = 0.02F;       // added to d², it bounds the repulsion

using Position = std::array<float, dimensions>;

std::vector<Position> pca_init(const Matrix<float>& points, Random random) {
    const auto rows = static_cast<double>(points.rows());
    Matrix<float> centred = points;
    const Matrix<float> axes = principal_axes(centred, dimensions);
    Matrix<float> scores(points.rows(), dimensions);
    multiply(centred, transposed(axes.view()), scores, Precision::float32);
    double variance = 1e-300;
    for (Index i = 0; i < points.rows(); ++i) variance += std::pow(scores(i, 0), 2) / rows;
    std::vector<Position> positions(points.rows());
    for (Index i = 0; i < points.rows(); ++i) {
        for (Index d = 0; d < dimensions; ++d)
            positions[i][d] =
                static_cast<float>(initial_deviation * scores(i, d) / std::sqrt(variance) +
                                   initial_jitter * random.normal());
    }
    return positions;
}

/// Adds strength(d²) · (from − to) to `force`.
void add_force(const Position& from, const Position& to, Position& force, const auto& strength) {
    Position delta;
    for (Index d = 0; d < dimensions; ++d) delta[d] = from[d] - to[d];
    const float factor = strength((delta[0] * delta[0] + delta[1] * delta[1]) +
                                  (delta[2] * delta[2] + delta[3] * delta[3]));
    for (Index d = 0; d < dimensions; ++d) force[d] += factor * delta[d];
}

}  // namespace

// With similarity q = 1/(1 + d²), gradient ascent on log q for a neighbour and on log(1 − q) for
// negative samples. Other points are read from the previous epoch, so all can move in parallel.
Matrix<float> umap_embedding(const KnnGraph& graph, const Matrix<float>& points, Index seed) {
    const Index count = graph.size();
    std::vector<Position> positions = pca_init(points, Random(seed, "layout"));
    std::vector<Position> updated(count);
    std::vector<Position> negatives(count);
    auto order = first_indices(count);
    Index epoch = 0;
    CheckpointScope scope("epochs");
    for (scope.restore(epoch, positions, order); epoch < epochs; ++epoch) {
        if (scope.is_due()) scope.save(epoch, positions, order);
        const float time = static_cast<float>(epoch) / epochs;
        const float rate = 1 - time;
        const float repulsion = std::min(1.F, 4 * time);  // weak at first, or clusters would tear
        Random(seed, "strangers", epoch).shuffle(order);
        for (Index i = 0; i < count; ++i) negatives[i] = positions[order[i]];
        parallel_ranges(count, 1, [&](Index first, Index size) {
            for (Index i = first; i < first + size; ++i) {
                Random random(seed, "edges", epoch, i);
                Index negative = random.below(count);
                auto credit = static_cast<float>(random.uniform());
                Position position = positions[i];
                for (const KnnGraph::Edge& edge : graph.edges(i)) {
                    credit += edge.weight;  // an edge is sampled with probability `weight`
                    if (credit < 1) continue;
                    credit -= 1;
                    Position force{};
                    add_force(position, positions[edge.to], force,
                              [](float square) { return -1 / (1 + square); });
                    for (Index n = 0; n < negative_samples; ++n) {
                        if (++negative == count) negative = 0;
                        add_force(position, negatives[negative], force, [&](float square) {
                            return repulsion / 2 / ((softening + square) * (1 + square));
                        });
                    }
                    for (Index d = 0; d < dimensions; ++d) position[d] += rate * force[d];
                }
                updated[i] = position;
            }
        });
        std::swap(positions, updated);
    }
    Matrix<float> result(count, dimensions);
    for (Index i = 0; i < count; ++i) std::ranges::copy(positions[i], result.row(i).begin());
    return result;
}

}  // namespace latent::neighbors
