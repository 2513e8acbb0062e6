#include "gmm/anomaly/quantile_matching.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "math/random.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

// The rows that are tried. Those of a wide table are costly, and their scores vary little.
constexpr Index most_trial_rows = 1024;
constexpr Index least_trial_rows = 40;
constexpr Index trial_values = 200'000;
constexpr std::array missing_shares{0.0, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95};
/// A quantile is the mean score between two of these ranks, which is steadier than one row's. The
/// worst few rows are left out, as they may be outliers.
constexpr std::array band_edges{0.003, 0.025, 0.1, 0.3, 0.7, 1.0};
constexpr Index bands = std::ssize(band_edges) - 1;
constexpr Index median_band = 3;

Index count_missing(std::span<const double> row) {
    return std::ranges::count_if(row, [](double value) { return std::isnan(value); });
}

/// The most complete rows, repeated if they are few.
Matrix<double> most_complete(const Matrix<double>& sample) {
    std::vector<Index> missing(sample.rows());
    for (Index i = 0; i < sample.rows(); ++i) missing[i] = count_missing(sample.row(i));
    auto order = first_indices(sample.rows());
    std::ranges::stable_sort(order, {}, [&](Index i) { return missing[i]; });
    const Index usable = std::max(std::ranges::count(missing, 0), divide_up(sample.rows(), 4));
    const Index trial_rows =
        std::clamp(trial_values / sample.columns(), least_trial_rows, most_trial_rows);
    order.resize(trial_rows);
    for (Index i = usable; i < trial_rows; ++i) order[i] = order[i - usable];
    return take(sample, order);
}

/// Removes random values until each row lacks that many.
Array with_missing(Matrix<double> rows, Index missing) {
    auto columns = first_indices(rows.columns());
    Random random(0, "missing", missing);
    for (Index i = 0; i < rows.rows(); ++i) {
        for (Index j = 0, lacking = count_missing(rows.row(i)); lacking < missing; ++j) {
            std::swap(columns[j], columns[j + random.below(rows.columns() - j)]);
            double& value = rows(i, columns[j]);
            lacking += std::isnan(value) ? 0 : 1;
            value = std::numeric_limits<double>::quiet_NaN();
        }
    }
    return Array::of(rows.view());
}

}  // namespace

QuantileMatching::QuantileMatching(const Matrix<double>& sample, Score score) {
    const auto width = static_cast<double>(sample.columns());
    for (const double share : missing_shares) {
        const double missing = std::min(std::round(share * width), width - 1);
        if (missing_.empty() || missing > missing_.back()) missing_.push_back(missing);
    }
    const Matrix<double> rows = most_complete(sample);
    const auto count = static_cast<double>(rows.rows());
    quantiles_ = {std::ssize(missing_), bands};
    for (Index m = 0; m < quantiles_.rows(); ++m) {
        auto scores = score(with_missing(rows, static_cast<Index>(missing_[m])));
        std::ranges::sort(scores);
        for (Index b = 0; b < bands; ++b) {
            const auto first = scores.begin() + std::lround(band_edges[b] * count);
            const auto last = scores.begin() + std::lround(band_edges[b + 1] * count);
            quantiles_(m, b) = std::reduce(first, last) / static_cast<double>(last - first);
        }
    }
}

double QuantileMatching::convert(double missing, double score) const {
    const Index above = std::min(std::ranges::lower_bound(missing_, missing) - missing_.begin(),
                                 std::ssize(missing_) - 1);
    if (above == 0) return score;
    const double fraction =
        std::min((missing - missing_[above - 1]) / (missing_[above] - missing_[above - 1]), 1.0);
    const auto own = [&](Index b) {
        return std::lerp(quantiles_(above - 1, b), quantiles_(above, b), fraction);
    };
    const auto complete = quantiles_.row(0);
    // Beyond the outer quantiles, scores are only shifted.
    if (score <= own(0)) return complete[0] + (score - own(0));
    for (Index b = 1; b < bands; ++b) {
        if (score <= own(b))
            return std::lerp(complete[b - 1], complete[b],
                             (score - own(b - 1)) / (own(b) - own(b - 1)));
    }
    return complete.back() + (score - own(bands - 1));
}

void QuantileMatching::convert(MatrixView<const double> rows, std::span<double> scores) const {
    for (Index i = 0; i < rows.rows; ++i) {
        const Index missing = count_missing(rows.row(i));
        scores[i] = missing == rows.columns ? quantiles_(0, median_band)
                                            : convert(static_cast<double>(missing), scores[i]);
    }
}

Record QuantileMatching::save() const {
    return {{}, {{"missing", Array::of(missing_)}, {"quantiles", Array::of(quantiles_.view())}}};
}

QuantileMatching QuantileMatching::load(const Record& record) {
    QuantileMatching matching;
    auto& missing = matching.missing_ = record.numbers("missing", {Record::any});
    if (missing.empty() || missing[0] != 0 ||
        std::ranges::adjacent_find(missing, std::greater_equal()) != missing.end())
        throw Error("array missing must ascend from 0");
    matching.quantiles_ = record.matrix("quantiles", std::ssize(missing), bands);
    return matching;
}

}  // namespace latent::gmm
