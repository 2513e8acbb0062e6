#pragma once

#include "vade/init/candidate.hpp"
#include "vade/init/soft_labels.hpp"

namespace latent::vade {

/// The weighted vote of the candidates' runs, in which the most informative candidate counts most.
/// A row's confidence is its share of the votes. Given a number of `clusters`, which some run must
/// have, it has that many; else those that win any row. They are numbered by size.
SoftLabels consensus(std::span<const Candidate> candidates, Index clusters = 0);

/// The same confidences for given `clusters`.
SoftLabels with_confidences(std::span<const Candidate> candidates,
                            const neighbors::Partition& clusters);

}  // namespace latent::vade
