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
constexpr Index rounds = 200;
constexpr Index strangers_per_edge = 4;
using Place = std::array<float, dimensions>;

/// The leading principal components, scaled so that the first has a deviation of 5, and shaken so
/// that equal points can part.
std::vector<Place> first_places(const Matrix<float>& points, Random random) {
    const auto rows = static_cast<double>(points.rows());
    Matrix<float> centred = points;
    const Matrix<float> axes = principal_axes(centred, dimensions);
    Matrix<float> scores(points.rows(), dimensions);
    multiply(centred, transposed(axes.view()), scores, Precision::float32);
    double variance = 1e-300;
    for (Index i = 0; i < points.rows(); ++i) variance += std::pow(scores(i, 0), 2) / rows;
    std::vector<Place> places(points.rows());
    for (Index i = 0; i < points.rows(); ++i) {
        for (Index d = 0; d < dimensions; ++d)
            places[i][d] =
                static_cast<float>(5 * scores(i, d) / std::sqrt(variance) + 0.01 * random.normal());
    }
    return places;
}

/// Adds strength(d²) · (from − to) to `force`.
template <class Strength>
void add_force(const Place& from, const Place& to, Place& force, const Strength& strength) {
    Place away;
    for (Index d = 0; d < dimensions; ++d) away[d] = from[d] - to[d];
    const float factor =
        strength((away[0] * away[0] + away[1] * away[1]) + (away[2] * away[2] + away[3] * away[3]));
    for (Index d = 0; d < dimensions; ++d) force[d] += factor * away[d];
}

}  // namespace

// With similarity q = 1/(1 + d²), a point climbs log q to a neighbour and log(1 − q) to a few
// strangers. It sees the others where they were a round ago, so all points can move at once.
Matrix<float> umap_embedding(const KnnGraph& graph, const Matrix<float>& points, Index seed) {
    const Index count = graph.size();
    std::vector<Place> places = first_places(points, Random(seed, "layout"));
    std::vector<Place> moved(count);
    std::vector<Place> strangers(count);
    auto order = first_indices(count);
    Index round = 0;
    CheckpointScope scope("rounds");
    for (scope.restore(round, places, order); round < rounds; ++round) {
        if (scope.is_due()) scope.save(round, places, order);
        const float time = static_cast<float>(round) / rounds;
        const float rate = 1 - time;
        const float repulsion = std::min(1.F, 4 * time);  // groups gather first, and do not tear
        Random(seed, "strangers", round).shuffle(order);
        for (Index i = 0; i < count; ++i) strangers[i] = places[order[i]];
        parallel_ranges(count, 1, [&](Index first, Index size) {
            for (Index i = first; i < first + size; ++i) {
                Random random(seed, "edges", round, i);
                Index stranger = random.below(count);
                auto due = static_cast<float>(random.uniform());
                Place place = places[i];
                for (const KnnGraph::Edge& edge : graph.edges(i)) {
                    due += edge.weight;  // an edge is taken with a chance of its weight
                    if (due < 1) continue;
                    due -= 1;
                    Place force{};
                    add_force(place, places[edge.to], force,
                              [](float square) { return -1 / (1 + square); });
                    for (Index n = 0; n < strangers_per_edge; ++n) {
                        if (++stranger == count) stranger = 0;
                        add_force(place, strangers[stranger], force, [&](float square) {
                            return repulsion / 2 / ((0.02F + square) * (1 + square));
                        });
                    }
                    for (Index d = 0; d < dimensions; ++d) place[d] += rate * force[d];
                }
                moved[i] = place;
            }
        });
        std::swap(places, moved);
    }
    Matrix<float> result(count, dimensions);
    for (Index i = 0; i < count; ++i) std::ranges::copy(places[i], result.row(i).begin());
    return result;
}

}  // namespace latent::neighbors
