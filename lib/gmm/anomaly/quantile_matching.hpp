#pragma once

#include "base/callback.hpp"
#include "math/record.hpp"

namespace latent::gmm {

/// Scores from fewer columns vary more. This maps the score of an incomplete row to that of a
/// complete row of the same rank, by what happens to sample rows when values are removed at random.
class QuantileMatching {
public:
    using Score = Callback<std::vector<double>(const Array& rows)>;

    QuantileMatching() = default;
    /// The rows of `sample` are in random order.
    QuantileMatching(const Matrix<double>& sample, Score score);

    /// Replaces the scores of the incomplete rows. One without any value gets the median.
    void convert(MatrixView<const double> rows, std::span<double> scores) const;

    Record save() const;
    static QuantileMatching load(const Record& record);

private:
    double convert(double missing, double score) const;

    std::vector<double> missing_;  // numbers of missing values, ascending from 0
    Matrix<double> quantiles_;     // a row for each of those, ascending
};

}  // namespace latent::gmm
