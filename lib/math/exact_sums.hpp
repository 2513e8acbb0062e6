#pragma once

#include <cmath>
#include <vector>

#include "parallel/mpi_link.hpp"
#include "parallel/ranks.hpp"

namespace latent {

/// Compensated sums, with twice the digits of a double. Once rounded they do not depend on the
/// order of their terms, nor so on the number of ranks, but for a chance of about 1e-15.
class ExactSums {
public:
    explicit ExactSums(Index size) : pairs_(2 * size) {}

    void add(Index at, double value) { two_sum(value, pairs_[2 * at], pairs_[2 * at + 1]); }

    /// Adds element-wise to the sums from `first` on.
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
