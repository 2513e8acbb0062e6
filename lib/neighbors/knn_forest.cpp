#include "neighbors/knn_forest.hpp"

#include <array>

#include "checkpoint/scope.hpp"
#include "math/eigen.hpp"
#include "math/random.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"

namespace latent::neighbors {
namespace {

constexpr Index trees = 12;
constexpr Index max_leaf_size = 1024;

/// Moves the lower half of `members` to the front, along the line between two groups of them. One
/// step of 2-means makes that line cross a sparse region more often than a random one would.
void split(const Matrix<float>& points, std::span<Index> members, Random random) {
    constexpr Index probes = 32;
    const auto any = [&] {
        return as_eigen(points.row(members[random.below(std::ssize(members))]));
    };
    const Eigen::RowVectorXf first = any();
    const Eigen::RowVectorXf second = any();
    std::array sums{first, second};
    std::array counts{1.F, 1.F};
    for (Index probe = 0; probe < probes; ++probe) {
        const auto point = any();
        const bool side = (point - second).squaredNorm() < (point - first).squaredNorm();
        sums[side] += point;
        ++counts[side];
    }
    const Eigen::RowVectorXf line = sums[0] / counts[0] - sums[1] / counts[1];
    std::vector<std::pair<float, Index>> projected;
    for (const Index i : members) projected.emplace_back(line.dot(as_eigen(points.row(i))), i);
    std::ranges::nth_element(projected, projected.begin() + std::ssize(projected) / 2);
    std::ranges::transform(projected, members.begin(), &std::pair<float, Index>::second);
}

/// Of one tree, as parts of `order`, which it permutes.
std::vector<std::span<Index>> leaves(const Matrix<float>& points, std::span<Index> order,
                                     Index tree) {
    std::vector<std::span<Index>> nodes{order};
    while (std::ssize(nodes.back()) > max_leaf_size) {
        std::vector<std::span<Index>> children(2 * nodes.size());
        parallel_for(std::ssize(nodes), [&](Index n) {
            split(points, nodes[n], Random(0, "projection tree", tree, std::ssize(nodes) + n));
            children[2 * n] = nodes[n].first(nodes[n].size() / 2);
            children[2 * n + 1] = nodes[n].subspan(nodes[n].size() / 2);
        });
        nodes = std::move(children);
    }
    return nodes;
}

void search_leaf(const Matrix<float>& points, std::span<Index> leaf, Index candidates,
                 Matrix<Neighbour>& found) {
    const auto others = std::ranges::partition(leaf, [&](Index i) { return i < candidates; });
    Matrix<Neighbour> nearer(std::ssize(leaf), found.columns());
    for (Index i = 0; i < nearer.rows(); ++i)
        std::ranges::fill(nearer.row(i), Neighbour{-1, found.row(leaf[i]).back().squared_distance});
    insert_nearer_points(take(points, leaf), std::ssize(leaf) - std::ssize(others), nearer);
    for (Index i = 0; i < nearer.rows(); ++i) {
        const auto best = found.row(leaf[i]);
        for (Neighbour each : nearer.row(i)) {
            if (each.point < 0 || each.squared_distance >= best.back().squared_distance) break;
            each.point = static_cast<std::int32_t>(leaf[each.point]);
            if (std::ranges::find(best, each.point, &Neighbour::point) != best.end()) continue;
            insert_sorted(each, best);
        }
    }
}

}  // namespace

Matrix<Neighbour> approximate_knn(const Matrix<float>& points, Index k) {
    if (points.rows() <= trees * max_leaf_size) return exact_knn(points, k);
    return approximate_knn_among(points, points.rows(), k);
}

Matrix<Neighbour> approximate_knn_among(const Matrix<float>& points, Index candidates, Index k) {
    Matrix<Neighbour> found(points.rows(), k, {});
    Index tree = 0;
    CheckpointScope scope("trees");
    for (scope.restore(tree, found); tree < trees; ++tree) {
        if (scope.is_due()) scope.save(tree, found);
        auto order = first_indices(points.rows());
        const auto parts = leaves(points, order, tree);
        parallel_for(std::ssize(parts),
                     [&](Index n) { search_leaf(points, parts[n], candidates, found); });
    }
    return found;
}

}  // namespace latent::neighbors
