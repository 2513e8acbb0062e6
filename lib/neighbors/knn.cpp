#include "neighbors/knn.hpp"

#include <cassert>

#include "checkpoint/tasks.hpp"
#include "parallel/parallel_for.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neighbors/knn.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::neighbors::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// Query points that are searched together, so that they share each load.
constexpr Index query_block = 8;

/// Inserts those of the points [first, end) that are near enough into the sorted list `found`.
HWY_NOINLINE void insert_nearer(const float* distances, Index first, Index end, Index self,
                                std::span<Neighbour> found) {
    for (Index point = first; point < end; ++point) {
        const float distance = distances[point - first];
        if (point == self || distance >= found.back().squared_distance) continue;
        insert_sorted({static_cast<std::int32_t>(point), distance}, found);
    }
}

/// Searches for the points from `first` on. `columns` is [J×N], padded to a whole vector.
void search_block(const MatrixView<const float> columns, Index first,
                  const MatrixView<Neighbour> found) {
    for (Index point = 0; point < columns.columns; point += lanes<float>) {
        std::array<Vector<float>, query_block> totals;
        totals.fill(splat(0.F));
        for (Index j = 0; j < columns.rows; ++j) {
            const auto candidates = load(&columns(j, point));
#pragma GCC unroll 8
            for (Index i = 0; i < query_block; ++i) {
                const auto difference = candidates - splat(columns(j, first + i));
                totals[i] = hn::MulAdd(difference, difference, totals[i]);
            }
        }
#pragma GCC unroll 8
        for (Index i = 0; i < query_block; ++i) {
            if (i >= found.rows) continue;
            const auto limit = splat(found(i, found.columns - 1).squared_distance);
            if (hn::AllFalse(tag<float>, totals[i] < limit)) continue;
            std::array<float, lanes<float>> distances;
            store(totals[i], distances.data());
            insert_nearer(distances.data(), point, std::min(point + lanes<float>, columns.columns),
                          first + i, found.row(i));
        }
    }
}

void search_from(MatrixView<const float> columns, Index start, MatrixView<Neighbour> found) {
    parallel_for(divide_up(found.rows, query_block), [&](Index task) {
        const Index first = task * query_block;
        search_block(columns, start + first,
                     found.row_range(first, std::min(query_block, found.rows - first)));
    });
}

}  // namespace
}  // namespace latent::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::neighbors {

HWY_EXPORT(search_from);

namespace {

/// [N×J] → [J×N], padded to a whole vector.
Matrix<float> padded_columns(MatrixView<const float> points) {
    Matrix<float> padded(points.columns, round_up(points.rows, 16));
    for (Index i = 0; i < points.rows; ++i) {
        for (Index j = 0; j < points.columns; ++j) padded(j, i) = points(i, j);
    }
    return padded;
}

}  // namespace

void insert_nearer_points(MatrixView<const float> points, Index candidates,
                          MatrixView<Neighbour> found) {
    const Matrix<float> padded = padded_columns(points);
    HWY_DYNAMIC_DISPATCH(search_from)(padded.view().column_range(0, candidates), 0, found);
}

Matrix<Neighbour> exact_knn(MatrixView<const float> points, Index k) {
    assert(k > 0 && k < points.rows);
    const Matrix<float> padded = padded_columns(points);
    constexpr Index task_rows = 4096;
    const auto search = [&](Index task) {
        Matrix<Neighbour> part(std::min(task_rows, points.rows - task * task_rows), k, {});
        HWY_DYNAMIC_DISPATCH(search_from)
        (padded.view().column_range(0, points.rows), task * task_rows, part);
        return part;
    };
    Matrix<Neighbour> found(points.rows, k);
    auto next = found.values().begin();
    for (const auto& part :
         run_tasks("neighbours", divide_up(points.rows, task_rows), Runner::rank, search))
        next = std::ranges::copy(part.values(), next).out;
    return found;
}

}  // namespace latent::neighbors
#endif
