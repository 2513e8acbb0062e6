#pragma once

#include <vector>

#include "math/random.hpp"
#include "math/record.hpp"

namespace latent::gmm {

/// The categorical columns of a mixture, which are independent within each component, as in a
/// latent class model. A value is a code from 0 to L − 1; anything else, such as NaN, is a missing
/// value.
struct Categories {
    /// A level that a component has not seen keeps this, so that any row has a finite likelihood.
    static constexpr double min_probability = 1e-10;

    Categories() = default;
    /// The probabilities are zero.
    Categories(std::span<const Index> level_counts, Index components);

    bool empty() const { return levels.empty(); }
    Index columns() const { return std::ssize(levels); }
    Index total_levels() const { return probabilities.columns(); }

    /// The distribution of column `c` in component `k`.
    std::span<double> of(Index k, Index c) {
        return probabilities.row(k).subspan(offsets[c], levels[c]);
    }
    std::span<const double> of(Index k, Index c) const {
        return probabilities.row(k).subspan(offsets[c], levels[c]);
    }

    /// Where a code of column `c` lies in a row of `probabilities`, or −1 for a missing value.
    Index position(Index c, double code) const {
        const bool known = code >= 0 && code < static_cast<double>(levels[c]);
        return known ? offsets[c] + static_cast<Index>(code) : -1;
    }

    /// Of the observed `codes`, if all levels are equally likely, as they are in the noise.
    double uniform_log_probability(std::span<const double> codes) const;

    /// Samples the codes of a row from component `k`.
    void draw(Index k, Random& random, std::span<double> codes) const;

    /// Turns counts into probabilities of at least min_probability; uniform ones if all are zero.
    void normalise();

    /// Refuses a probability that is not positive, and a distribution that does not add up to 1.
    void check(double tolerance) const;

    Categories select(std::span<const Index> components) const;

    void serialize(auto& archive) { archive(levels, offsets, probabilities); }
    Record save() const;
    /// Empty if the record is.
    static Categories load(const Record& record, Index components);

    std::vector<Index> levels;     ///< how many each column has  [C]
    std::vector<Index> offsets;    ///< of each column's first level  [C]
    Matrix<double> probabilities;  ///< [K × total levels]
};

}  // namespace latent::gmm
