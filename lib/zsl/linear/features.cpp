#include "zsl/linear/features.hpp"

#include "math/stats/lda.hpp"
#include "math/stats/pca.hpp"
#include "parallel/parallel_for.hpp"
#include "vae/likelihood/family.hpp"

namespace latent::zsl {
namespace {

/// Columns can share a scale only if they are many and alike: the top and bottom deciles of their
/// deviations lie within this ratio. A row's total means something only for more of them.
constexpr double most_deviation_ratio = 30;
constexpr std::size_t least_columns_for_common_scale = 16;
constexpr std::size_t least_columns_for_logarithms = 32;
/// Few, since LDA needs only the subspace and not its axes.
constexpr int pca_iterations = 4;

/// The total to which rows are scaled, so that their nonzero values average 2.
double typical_total(const Matrix<double>& sample) {
    const auto positive =
        std::ranges::count_if(sample.values(), [](double value) { return value > 0; });
    return 2 * std::max(static_cast<double>(positive) / static_cast<double>(sample.rows()), 1.0);
}

}  // namespace

std::vector<Normalisation> possible_normalisations(const Summary& summary) {
    std::vector<double> deviations;
    for (const ColumnSummary& column : summary.columns) {
        if (!column.constant()) deviations.push_back(column.deviation);
    }
    std::ranges::sort(deviations);
    const std::size_t count = deviations.size();
    if (count < least_columns_for_common_scale ||
        deviations[count - 1 - count / 10] > most_deviation_ratio * deviations[count / 10])
        return {Normalisation::standard};
    if (count < least_columns_for_logarithms ||
        std::ranges::min(summary.columns, {}, &ColumnSummary::minimum).minimum < 0)
        return {Normalisation::standard, Normalisation::common};
    return {Normalisation::standard, Normalisation::common, Normalisation::logarithmic};
}

Features::Features(const Table& table, const Summary& summary, Normalisation normalisation,
                   Index width)
    : scaling(normalisation == Normalisation::logarithmic
                  ? vae::logarithmic_scaling(table, {typical_total(summary.sample)})
                  : standardising(*table.values, summary, normalisation == Normalisation::common)),
      values(table.values->rows(), table.schema.width()) {
    const Array rows = table.values->block(0, values.rows());
    parallel_ranges(values.rows(), 16, [&](Index first, Index count) {
        scaling.apply(rows, first, values.view().row_range(first, count));
    });
    if (width == values.columns()) return;
    axes = principal_axes(values, width, pca_iterations);
    values = product(values, axes, Transpose::right);
}

Matrix<float> Features::lda(const ClassCrossValidation& cv, const Fold& fold,
                            double shrinkage) const {
    return shrinkage_lda(take(values, fold.training), take(cv.labels, fold.training), cv.classes(),
                         shrinkage);
}

}  // namespace latent::zsl
