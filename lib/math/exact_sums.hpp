#pragma once

#include <cmath>
#include <vector>

#include "parallel/mpi_link.hpp"
#include "parallel/ranks.hpp"

namespace latent {

/// Sums with twice the digits of a double. Once rounded, they do not show the order of their terms,
/// but for a chance of about one in 10^15; so they do not depend on how ranks share the terms.
class ExactSums {
public:
    explicit ExactSums(Index size) : pairs_(2 * size) {}

    void add(Index at, double value) { add_exactly(value, pairs_[2 * at], pairs_[2 * at + 1]); }

    /// To the sums from `first` on.
    void add(Index first, std::span<const double> values) {
        for (Index i = 0; i < std::ssize(values); ++i) add(first + i, values[i]);
    }

    void add_other_ranks() { ranks::sum_pairs(pairs_); }

    double operator[](Index at) const {
        return std::isfinite(pairs_[2 * at]) ? pairs_[2 * at] + pairs_[2 * at + 1] : pairs_[2 * at];
    }

private:
    std::vector<double> pairs_;
};

}  // namespace latent
