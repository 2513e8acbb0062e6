#pragma once

#include "vade/init/candidate.hpp"
#include "vade/init/soft_labels.hpp"

namespace latent::vade {

/// The candidate whose vote counts most: the most informative or, if none is, the most stable.
const Candidate& leader(std::span<const Candidate> candidates);

/// The weighted vote of the candidates' runs.
/// A row's confidence is its share of the votes. Given a number of `clusters`, which some run must
/// have, it has that many; else those that win any row. They are numbered by size.
SoftLabels consensus(std::span<const Candidate> candidates, Index clusters = 0);

/// The same confidences for given `clusters`.
SoftLabels with_confidences(std::span<const Candidate> candidates,
                            const neighbors::Partition& clusters);

}  // namespace latent::vade
