#pragma once

#include <string>

#include "neighbors/partition.hpp"

namespace latent::vade {

/// A clustering method's partitions of all rows, one from each resample.
struct Candidate {
    /// Compares each two runs: a row's cluster in one with a near neighbour's in the other. So a
    /// method loses both if it is unstable, and if it cuts through dense regions.
    void measure(const neighbors::Graph& graph);

    /// What candidates are ranked by: the nats that a partition tells of a row, less a multiple of
    /// those that another run does not confirm.
    double information() const;

    std::string method;
    std::vector<neighbors::Partition> runs{};
    double entropy = 0;              ///< of a run's cluster sizes
    double conditional_entropy = 0;  ///< of one run given another
    double stability = 0;            ///< the adjusted Rand index of two runs, on the same rows
};

/// The adjusted Rand index, on some of the rows.
double agreement(const neighbors::Partition& a, const neighbors::Partition& b);

}  // namespace latent::vade
