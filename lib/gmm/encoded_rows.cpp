#include "gmm/encoded_rows.hpp"

#include <cmath>

#include "gmm/score/scorer.hpp"
#include "math/eigen.hpp"
#include "math/exact_sums.hpp"
#include "math/linear_algebra.hpp"
#include "table/cache.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

/// An outlier lies this many trimmed ranges beyond the trimmed range: 12 deviations of a Gaussian.
constexpr double outlier_ranges = 2;
// More remote rows than this, in one column, are a cluster.
constexpr Index max_outliers = 9;
constexpr Index rows_per_outlier = 100;

constexpr double max_copies = 3;  // of a row; more are due to a coarse grid, not to duplication

/// The rows whose value in a Gaussian column is an outlier.
std::vector<Index> find_outliers(const RowSource& rows, std::span<const ColumnSummary> columns) {
    const auto is_remote = [&](Index d, double value) {
        const ColumnSummary& column = columns[d];
        return std::max(value - column.high, column.low - value) >
               outlier_ranges * (column.high - column.low);
    };
    auto suspect = first_indices(std::ssize(columns));
    std::erase_if(suspect, [&](Index d) {
        return !is_remote(d, columns[d].minimum) && !is_remote(d, columns[d].maximum);
    });
    if (suspect.empty()) return {};

    std::map<Index, std::vector<Index>> remote;  // by column
    for_each_own_block(rows, [&](Index first, const Array& block) {
        block.visit_numbers([&](auto values) {
            for (Index i = 0; i < values.rows; ++i) {
                for (const Index d : suspect) {
                    if (is_remote(d, static_cast<double>(values(i, d))) &&
                        std::ssize(remote[d]) <= max_outliers)
                        remote[d].push_back(first + i);
                }
            }
        });
    });
    std::vector<Index> outliers;
    for (const Index d : suspect) {
        const auto found = ranks::all_gather(remote[d]);
        if (std::ssize(found) <= std::min(max_outliers, rows.rows() / rows_per_outlier))
            outliers.insert(outliers.end(), found.begin(), found.end());
    }
    return outliers;
}

/// For each row: 1, d and d², where d is a value minus its column's mean; 0 if it is missing.
Matrix<double> powers_of(const Array& block, std::span<const ColumnSummary> columns) {
    const Index width = block.columns();
    Matrix<double> powers(block.rows(), 3 * width);
    block.visit_numbers([&](auto values) {
        for (Index i = 0; i < values.rows; ++i) {
            for (Index j = 0; j < width; ++j) {
                const double offset = static_cast<double>(values(i, j)) - columns[j].mean;
                if (std::isnan(offset)) continue;
                powers(i, j) = 1;
                powers(i, width + j) = offset;
                powers(i, 2 * width + j) = offset * offset;
            }
        }
    });
    return powers;
}

/// A covariance needs about as many rows as it has columns before it beats the pooled one. What a
/// cluster's tails and curvature add to its error grows with its number of entries.
Prior default_prior(Index dimensions) {
    constexpr double max_share = 0.25;
    constexpr double columns_for_max_share = 10;
    const auto width = static_cast<double>(dimensions);
    return {
        .covariance_rows = width + 5,
        .covariance_share = max_share * std::pow(std::min(width / columns_for_max_share, 1.0), 2),
        .level_rows = 1,
        .weight_rows = 1};
}

}  // namespace

EncodedRows::EncodedRows(const Model& model, const TrainingRows& training)
    : model_(model),
      training_(training),
      table_(training.table.values),
      data_{table_, training.supervision} {
    if (!model.encoding.is_identity() || !model.collinear.derived.empty())
        data_.rows = cache_rows(model.encoded(table_));
    if (model.encoding.is_identity()) {
        set_statistics(training.summary, model.collinear.free_columns());
    } else {
        set_statistics(summarise_encoded(), first_indices(model.encoding.dimensions()));
    }
}

Summary EncodedRows::summarise_encoded() const {
    const Encoding& encoding = model_.encoding;
    const Strings free = take(model_.schema.columns, model_.collinear.free_columns());
    Strings names = encoding.projection ? latent_columns(encoding.dimensions())
                                        : take(free, encoding.continuous_columns());
    for (const Index j : encoding.categorical_columns()) names.push_back(free[j]);
    auto observed = first_indices(std::ssize(names));
    for (const auto& [part, source, level] : encoding.implications) {
        if (level == Implication::any_level) std::erase(observed, encoding.dimensions() + part);
    }
    return summarise({with_columns(data_.rows, observed), {take(names, observed)}},
                     MissingPolicy::allow);
}

void EncodedRows::set_statistics(const Summary& summary, std::span<const Index> gaussian_columns) {
    columns_ = take(summary.columns, gaussian_columns);
    data_.has_missing = std::ranges::any_of(
        columns_, [&](const ColumnSummary& column) { return column.values < data_.rows->rows(); });
    distinct_sample_rows_ = summary.distinct_sample_rows;
    copies_ =
        static_cast<double>(summary.sample.rows()) / static_cast<double>(distinct_sample_rows_);
}

void EncodedRows::leave_out_outliers(Progress& progress) {
    const auto outliers = find_outliers(*data_.rows, columns_);
    std::vector<bool> is_kept(data_.rows->rows(), true);
    for (const Index row : outliers) is_kept[row] = data_.supervision.label(row) >= 0;
    const RowSet kept(std::move(is_kept));
    if (kept.size() == data_.rows->rows()) return;
    progress.note(fmt::format("left {} out of the fit, as extreme outliers",
                              counted(data_.rows->rows() - kept.size(), "row")));
    table_ = with_rows(table_, kept);
    data_ = {cache_rows(with_rows(data_.rows, kept)), data_.supervision.select(kept)};
    set_statistics(summarise_encoded(), first_indices(std::ssize(columns_)));
}

Problem EncodedRows::problem(Index max_components) const {
    Problem problem(data_, columns_, model_.encoding.levels());
    problem.classes = std::ssize(model_.classes);
    problem.projected = model_.encoding.projection.has_value();
    if (model_.automatic) {
        problem.prior = default_prior(model_.encoding.dimensions());
        // On a grid, a narrower Gaussian would claim more than the probability of its value.
        if (!problem.floor.for_ties.empty()) problem.floor.minimum = problem.floor.for_ties;
        if (!is_coarse(problem.columns, problem.levels, distinct_sample_rows_))
            problem.copies =
                copies_ * data_.total_weight() / static_cast<double>(data_.rows->rows());
    } else if (copies_ >= 2 && distinct_sample_rows_ <= max_components) {
        // With a component for each distinct row, collapsing onto ties is the right answer.
        problem.floor.for_ties.clear();
        std::ranges::fill(problem.floor.reference, 0);
    } else {
        problem.copies = std::min(copies_, max_copies);
    }
    return problem;
}

EncodedRows::TableUnits EncodedRows::in_table_units(const Mixture& mixture) const {
    const Index width = table_->columns();
    const Index components = mixture.components();
    const auto& columns = training_.summary.columns;
    const Scorer scorer(mixture);
    const Index log_jacobian = components * 3 * width;  // its place among the sums
    ExactSums sums(log_jacobian + 1);
    for_each_own_block(*table_, [&](Index first, const Array& block) {
        std::vector<double> log_jacobians(block.rows());
        Matrix<double> masses = scorer(model_.encode(block, log_jacobians)).probabilities;
        for (Index i = 0; i < block.rows(); ++i) {
            const Index label = data_.supervision.label(first + i);
            const double weight = data_.supervision.weight(first + i);
            if (label >= 0) as_eigen(masses.row(i)).setUnit(label);
            as_eigen(masses.row(i)) *= weight;
            sums.add(log_jacobian, weight * log_jacobians[i]);
        }
        sums.add(0, product(masses, powers_of(block, columns), Transpose::left).values());
    });
    sums.add_other_ranks();

    Mixture moments(Covariance::diag, components, width);
    for (Index k = 0; k < components; ++k) {
        for (Index j = 0; j < width; ++j) {
            const auto mean_of = [&](Index power) {
                const double mass = sums[3 * k * width + j];
                return mass > 0 ? sums[(3 * k + power) * width + j] / mass : 0;
            };
            moments.means(k, j) = columns[j].mean + mean_of(1);
            moments.variance(k, j) = std::max(mean_of(2) - mean_of(1) * mean_of(1), 0.0);
        }
    }
    return {moments, sums[log_jacobian]};
}

}  // namespace latent::gmm
