#pragma once

#include "neighbors/partition.hpp"
#include "vade/options.hpp"

namespace latent::vade {

/// The rows on which the start is chosen and the default recipe trains the mixture.
struct Sample {
    Rows rows;
    Shape image_shape;  ///< empty unless they are treated as images
};

/// The outcome of one seed.
struct Run {
    void serialize(auto& archive) { archive(stage, clusters, graph); }

    Record stage;
    neighbors::Partition clusters;             ///< of the sample
    std::optional<neighbors::KnnGraph> graph;  ///< the default recipe's
};

/// Pre-trains, chooses a start, and trains networks and mixture together. The choices made are
/// stored in `options`.
Run run(const Table& table, const Sample& sample, Options& options, Index seed, Progress& progress);

}  // namespace latent::vade
