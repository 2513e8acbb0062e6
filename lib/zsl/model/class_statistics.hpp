#pragma once

#include <vector>

#include "math/matrix.hpp"

namespace latent::zsl {

/// All that is kept of the rows of each class: how many, where their codes lie, and how widely.
struct ClassStatistics {
    ClassStatistics() = default;
    ClassStatistics(Index classes, Index units)
        : count(classes), mean(classes, units), scatter(classes, units) {}

    Index units() const { return mean.columns(); }

    /// Adds a row, or a share of one. Different classes may be served by different threads.
    void observe(Index c, std::span<const float> code, double weight = 1);
    /// Adds `factor` times class `from` of `other` to class `to`.
    void add(Index to, const ClassStatistics& other, Index from, double factor);
    /// Makes room for further classes.
    void grow(Index classes);

    /// The variance of each unit within the given classes; never quite zero. If none has two rows,
    /// that between them stands in.
    std::vector<double> pooled_variances(std::span<const Index> classes) const;

    void serialize(auto& archive) { archive(count, mean, scatter); }

    std::vector<double> count;  ///< [C]
    Matrix<double> mean;        ///< [C×J]
    Matrix<double> scatter;     ///< [C×J] sums of squares about the mean
};

}  // namespace latent::zsl
