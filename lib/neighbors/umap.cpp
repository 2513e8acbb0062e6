#include "neighbors/umap.hpp"

#include <array>
#include <cmath>

#include "base/phases.hpp"
#include "math/eigen.hpp"
#include "math/stats/pca.hpp"
#include "neighbors/knn_forest.hpp"
#include "neighbors/knn_graph.hpp"
#include "parallel/parallel_for.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/views.hpp"

namespace latent::neighbors {
namespace {

constexpr Index umap_neighbours = 14;    // the usual 15, which include the point itself
constexpr Index negative_samples = 8;    // for each sampled edge; they fill whole vectors
constexpr float repulsion_weight = 0.8;  // of each; at half that, fewer neighbours are kept
constexpr float softening = 0.02;        // added to d², it bounds the repulsion
constexpr Index placing_neighbours = 5;  // more would draw the rows away from a cluster's rim

/// A coordinate to an array, so that the negative samples are whole vectors.
struct Positions {
    explicit Positions(Index count) : x(count), y(count) {}

    std::vector<float> x;
    std::vector<float> y;
};

/// The first two principal components, which keep the clusters' places relative to each other.
Positions initial_positions(Matrix<float> points, Random random) {
    // Along the first. A large map does not expand enough in its epochs, so it starts wider.
    const double deviation =
        5 * std::cbrt(std::max(static_cast<double>(points.rows()) / 10'000, 1.0));
    constexpr double jitter = 0.01;  // lets points on a line leave it
    Matrix<float> axes;
    run_as_task([&] { axes = principal_axes(points, 2); });  // threads would change its bits
    const Eigen::MatrixXf scores = as_eigen(points).lazyProduct(as_eigen(axes).transpose());
    const double scale = deviation * std::sqrt(static_cast<double>(points.rows())) /
                         (scores.col(0).cast<double>().norm() + 1e-300);
    Positions positions(points.rows());
    for (Index i = 0; i < points.rows(); ++i) {
        positions.x[i] = static_cast<float>(scale * scores(i, 0) + jitter * random.normal());
        positions.y[i] = static_cast<float>(scale * scores(i, 1) + jitter * random.normal());
    }
    return positions;
}

/// The gradient of Σ log(1 − q) over the negative samples from `first` on, but for a factor.
std::pair<float, float> repulsion_at(float x, float y, const Positions& negatives, Index first) {
    std::array<float, negative_samples> across;
    std::array<float, negative_samples> up;
#pragma GCC unroll 1  // so that it is vectorised
    for (Index n = 0; n < negative_samples; ++n) {
        const float dx = x - negatives.x[first + n];
        const float dy = y - negatives.y[first + n];
        const float square = dx * dx + dy * dy;
        const float strength = 1 / ((softening + square) * (1 + square));
        across[n] = strength * dx;
        up[n] = strength * dy;
    }
    const auto sum = [](const auto& v) {
        return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
    };
    return {sum(across), sum(up)};
}

/// The ends of a systematic sample, in which an edge is with probability `weight`. It does not
/// branch.
std::span<const std::int32_t> sample_edges(std::span<const Graph::Edge> edges, float offset,
                                           std::vector<std::int32_t>& buffer) {
    if (buffer.size() < edges.size() + 2) buffer.resize(edges.size() + 2);
    for (const Graph::Edge& edge : edges) {
        buffer[static_cast<Index>(offset)] = edge.to;  // it stays if the sum passes a whole number
        offset += edge.weight;
    }
    return std::span(buffer).first(static_cast<Index>(offset));
}

// With similarity q = 1/(1 + d²), which is UMAP's for a min_dist of about 0.2: gradient ascent on
// log q for a neighbour and on log(1 − q) for negative samples. Other points are read from the
// previous epoch, so all can move in parallel.
Positions optimised_positions(const Matrix<float>& points, Index seed, Progress& progress) {
    const Index count = points.rows();
    // umap-learn has 500 for small sets, and 200 for large ones.
    const Index epochs = std::clamp<Index>(2'500'000 / count, 200, 500);
    constexpr float share_of_neighbours = 0.25;  // of the time
    const Graph graph = knn_graph(points, umap_neighbours);
    Positions positions = initial_positions(points, Random(seed, "layout"));
    Positions updated(count);
    Positions negatives(count + negative_samples);
    auto order = first_indices(count);
    for (Index epoch = 0; epoch < epochs; ++epoch) {
        const float time = static_cast<float>(epoch) / static_cast<float>(epochs);
        progress.advance(std::lerp(share_of_neighbours, 1.F, time), "laying out the rows");
        const float rate = 1 - time;
        // Weak at first, or clusters that start on top of each other would tear.
        const float weight = repulsion_weight * std::min(1.F, 4 * time);
        Random(seed, "negative samples", epoch).shuffle(order);
        for (Index i = 0; i < count + negative_samples; ++i) {
            negatives.x[i] = positions.x[order[i % count]];
            negatives.y[i] = positions.y[order[i % count]];
        }
        parallel_ranges(count, 256, [&](Index first, Index size) {
            std::vector<std::int32_t> sampled;
            for (Index i = first; i < first + size; ++i) {
                Index negative = order[i];
                const float offset = static_cast<float>(order[i]) / static_cast<float>(count);
                float x = positions.x[i];
                float y = positions.y[i];
                for (const std::int32_t other : sample_edges(graph.edges[i], offset, sampled)) {
                    const float dx = positions.x[other] - x;
                    const float dy = positions.y[other] - y;
                    const float attraction = 1 / (1 + dx * dx + dy * dy);
                    const auto [across, up] = repulsion_at(x, y, negatives, negative);
                    x += rate * (attraction * dx + weight * across);
                    y += rate * (attraction * dy + weight * up);
                    negative += negative_samples;
                    if (negative >= count) negative %= count;
                }
                updated.x[i] = x;
                updated.y[i] = y;
            }
        });
        std::swap(positions, updated);
    }
    return positions;
}

/// Where the attractions of a point's neighbours balance. Started at the nearest, this stays in its
/// cluster, whereas their mean could lie between clusters.
std::pair<float, float> place_among(std::span<const Neighbour> found, const Positions& positions) {
    constexpr int rounds = 3;
    if (found[0].point < 0) return {NAN, NAN};
    float x = positions.x[found[0].point];
    float y = positions.y[found[0].point];
    for (int round = 0; round < rounds; ++round) {
        Eigen::Vector3f sums = Eigen::Vector3f::Zero();
        for (const auto& [point, squared_distance] : found) {
            if (point < 0) break;
            const Eigen::Vector3f other(positions.x[point], positions.y[point], 1);
            const float square = (other - Eigen::Vector3f(x, y, 1)).squaredNorm();
            const float nearness =
                (found[0].squared_distance + 1e-20F) / (squared_distance + 1e-20F);
            sums += nearness / (1 + square) * other;
        }
        x = sums[0] / sums[2];
        y = sums[1] / sums[2];
    }
    return {x, y};
}

/// The rows that equal no earlier one, with 0 for a missing value.
Matrix<float> distinct_points(const RowSource& rows, const Copies& copies) {
    Matrix<float> points(std::ssize(copies.distinct), rows.columns());
    gathered(rows, copies.distinct).read(0, points.view());
    std::ranges::replace_if(
        points.values(), [](float value) { return std::isnan(value); }, 0.F);
    return points;
}

}  // namespace

Matrix<float> umap(const Rows& points, const UmapOptions& options, Progress& progress) {
    const Index total = points->rows();
    Rows sample = rows_of(gathered(
        *points, Random(options.seed, "layout sample").subset(total, options.sample_rows)));
    const Copies in_sample = find_copies(*sample, total);
    Phases phases(progress);
    // Placing a row takes about a fifth as long as laying it out.
    const double share =
        static_cast<double>(5 * sample->rows()) / static_cast<double>(4 * sample->rows() + total);
    const Positions positions =
        optimised_positions(distinct_points(*sample, in_sample), options.seed, phases.next(share));
    const Index known = std::ssize(in_sample.distinct);
    sample = with_rows(sample, in_sample.distinct);

    // Each block of rows is searched together with the sample, whose own rows are found as copies.
    Matrix<float> result(total, 2);
    phases.next(1);
    for_each_block(
        *points, {0, total}, 2 * options.sample_rows, [&](Index first, const Array& block) {
            phases.advance(static_cast<double>(first) / static_cast<double>(total),
                           "placing the rows");
            const Rows both = stacked({sample, rows_of(block)});
            const Copies copies = find_copies(*both, both->rows());
            const auto found = std::ssize(copies.distinct) > known
                                   ? approximate_knn_among(distinct_points(*both, copies), known,
                                                           placing_neighbours)
                                   : Matrix<Neighbour>();
            std::vector<float> row(block.columns());
            for (Index i = 0; i < block.rows(); ++i) {
                const Index at = copies.originals[known + i];
                std::tie(result(first + i, 0), result(first + i, 1)) =
                    at < known ? std::pair(positions.x[at], positions.y[at])
                               : place_among(found.row(at), positions);
                block.read(i, MatrixView<float>{row.data(), 1, block.columns()});
                if (as_eigen(row).hasNaN()) result(first + i, 0) = result(first + i, 1) = NAN;
            }
        });
    return result;
}

}  // namespace latent::neighbors
