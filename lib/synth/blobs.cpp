#include "synth/synth.hpp"

#include <cmath>
#include <limits>

#include "math/random.hpp"
#include "math/stats/distances.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::synth {

// Best-candidate sampling: each centre is the most isolated of a few random points, so no pair lies
// much closer than the rest. All are then scaled to the requested separation.
Blobs::Blobs(BlobOptions options)
    : options_(std::move(options)), centres_(options_.columns, options_.clusters) {
    if (options_.weights.empty()) options_.weights.assign(options_.clusters, 1);
    Random random(options_.seed, "centres");
    std::vector<double> candidate(options_.columns);
    double nearest_pair = std::numeric_limits<double>::infinity();
    for (Index k = 0; k < options_.clusters; ++k) {
        std::vector<double> distances(k);
        double best_distance = -1;
        for (int trial = 0; trial < 8; ++trial) {
            for (double& value : candidate) value = 2 * random.uniform() - 1;
            squared_distances(centres_.view().column_range(0, k), candidate, distances);
            const double distance = k == 0 ? nearest_pair : std::ranges::min(distances);
            if (distance <= best_distance) continue;
            best_distance = distance;
            for (Index d = 0; d < options_.columns; ++d) centres_(d, k) = candidate[d];
        }
        nearest_pair = std::min(nearest_pair, best_distance);
    }
    for (double& value : centres_.values()) value *= options_.separation / std::sqrt(nearest_pair);
}

store::Document Blobs::block(Index first, Index count) const {
    const Array data(Type::float64, {count, options_.columns});
    const auto rows = data.matrix<double>();
    std::vector<std::int32_t> labels(count);
    parallel_for(count, [&](Index i) {
        Random random(options_.seed, "blobs", 0, first + i);
        labels[i] = static_cast<std::int32_t>(random.weighted(options_.weights));
        for (Index d = 0; d < rows.columns; ++d)
            rows(i, d) = centres_(d, labels[i]) + random.normal();
    });
    store::Document part{
        .data = Table{rows_of(data.converted(options_.type)), {unnamed_columns(options_.columns)}}};
    part.rows.add("label", rows_of(Array::of(labels)));
    return part;
}

}  // namespace latent::synth
