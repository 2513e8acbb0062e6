#include "vade/init/space.hpp"

#include "checkpoint/scope.hpp"
#include "math/directions.hpp"
#include "preprocess/encoding/encoding_choice.hpp"
#include "table/views.hpp"

namespace latent::vade {
namespace {

constexpr Index min_neighbours = 5;
constexpr Index max_neighbours = 30;
constexpr Index max_smoothed_neighbours = 20;  // more would blur small clusters
constexpr Index assumed_clusters = 10;
constexpr Index neighbourhoods_per_cluster = 4;
constexpr Index mixture_components = 8;
constexpr double resampled_share = 0.8;

/// At most a quarter of an average cluster, so that all neighbours can be in one.
Index neighbours_for(Index rows, Index clusters, Index most) {
    const Index cluster_size = rows / (clusters > 0 ? clusters : assumed_clusters);
    return std::clamp(cluster_size / neighbourhoods_per_cluster, min_neighbours, most);
}

}  // namespace

Space::Space(const vae::Preprocessing& steps, const Rows& rows, const Shape& image_shape,
             Index clusters, Index seed) {
    Features features =
        checkpointed("features", [&] { return features_of(steps, rows, image_shape, seed); });
    high_dimensional = features.high_dimensional;
    points = std::move(features.points);

    const Schema& schema = steps.schema;
    const bool own_columns = image_shape.empty() && steps.covariates.empty() &&
                             !steps.scaling.is_of_counts() &&
                             !is_wide(schema, first_indices(schema.width()));
    const auto leading =
        points.view().column_range(0, std::min(mixture_components, points.columns()));
    table = own_columns ? Table{rows, schema} : embedding_table(rows_of(Array::of(leading)));
    table_is_partial = high_dimensional && !own_columns;

    if (high_dimensional) points = unit_rows(std::move(points));
    graph = checkpointed("graph", [&] {
        return neighbors::knn_graph(
            points, neighbours_for(size(), clusters,
                                   high_dimensional ? max_smoothed_neighbours : max_neighbours));
    });
}

Resample::Resample(const neighbors::Graph& whole, Index min_rows, Random random)
    : nearest(whole.size()) {
    const auto share = static_cast<Index>(resampled_share * static_cast<double>(whole.size()));
    auto chosen = random.subset_mask(whole.size(), std::max(share, min_rows));
    for (Index i = 0; i < whole.size(); ++i) {
        const auto& edges = whole.edges[i];
        const auto first = std::ranges::find_if(edges, [&](auto edge) { return chosen[edge.to]; });
        if (first == edges.end()) chosen[i] = true;
        nearest[i] = chosen[i] ? i : first->to;
    }
    std::vector<Index> positions(whole.size());
    for (Index i = 0; i < whole.size(); ++i) {
        positions[i] = std::ssize(rows);
        if (chosen[i]) rows.push_back(i);
    }
    nearest = take(positions, nearest);
}

}  // namespace latent::vade
