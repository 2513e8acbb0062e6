#pragma once

#include "neighbors/partition.hpp"

namespace latent::vade {

/// Each row's distribution over the clusters, in a size that does not grow with their number.
struct SoftLabels {
    /// Each row is of its most probable cluster.  [N×K]
    static SoftLabels of(const Matrix<float>& probabilities);
    /// Appends a row of `cluster`, which has these `probabilities`.
    void add(Index cluster, std::span<const float> probabilities);
    SoftLabels of_rows(std::span<const Index> rows) const;
    Index cluster_count() const { return neighbors::cluster_count(clusters); }

    /// A row's distribution. Its own cluster is always the most probable.
    void read(Index row, std::span<float> probabilities) const;
    /// How much less probable a row's cluster in `found` is than its own, on average. There are
    /// `count` clusters, of which some may be empty.
    double regret(const neighbors::Partition& found, Index count) const;

    void serialize(auto& archive) { archive(clusters, rivals, confidences); }

    neighbors::Partition clusters;
    std::vector<Index> rivals;       ///< the most probable of the other clusters
    std::vector<float> confidences;  ///< the probability of its own
};

}  // namespace latent::vade
