#include "neighbors/smoothing.hpp"

#include "math/eigen.hpp"
#include "parallel/parallel_for.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neighbors/smoothing.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::neighbors::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// One round for some `nodes`. The columns are whole vectors.
void average_neighbours(const Graph& graph, IndexRange nodes, MatrixView<const float> points,
                        MatrixView<float> out) {
    for (Index i = nodes.first; i < nodes.end(); ++i) {
        const auto share = splat(1 / static_cast<float>(graph.edges[i].size() + 1));
        for (Index j = 0; j < points.columns; j += lanes<float>) {
            auto sum = load(&points(i, j));
            for (const Graph::Edge& edge : graph.edges[i]) sum += load(&points(edge.to, j));
            store(sum * share, &out(i, j));
        }
    }
}

}  // namespace
}  // namespace latent::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::neighbors {

HWY_EXPORT(average_neighbours);

// Columns are smoothed a cache line at a time, so that the neighbours' values stay in the cache.
void smooth(const Graph& graph, Index rounds, Matrix<float>& points) {
    constexpr Index strip_width = 16;
    Matrix<float> strip(points.rows(), strip_width);
    Matrix<float> next(points.rows(), strip_width);
    for (Index first = 0; first < points.columns(); first += strip_width) {
        auto own =
            as_eigen(points).middleCols(first, std::min(strip_width, points.columns() - first));
        as_eigen(strip).leftCols(own.cols()) = own;
        for (Index round = 0; round < rounds; ++round) {
            parallel_ranges(graph.size(), 1024, [&](Index node, Index count) {
                HWY_DYNAMIC_DISPATCH(average_neighbours)(graph, {node, count}, strip, next);
            });
            std::swap(strip, next);
        }
        own = as_eigen(strip).leftCols(own.cols());
    }
}

}  // namespace latent::neighbors
#endif
