#include "zsl/linear/features.hpp"

#include <cmath>
#include <numeric>

#include "math/linear_algebra.hpp"
#include "math/matmul.hpp"
#include "math/stats/pca.hpp"
#include "parallel/parallel_for.hpp"
#include "vae/design.hpp"
#include "zsl/model/class_statistics.hpp"

namespace latent::zsl {
namespace {

/// The logarithms are taken of values that average 2 where they are not zero.
double typical_total(const Matrix<double>& sample) {
    const auto positive =
        std::ranges::count_if(sample.values(), [](double value) { return value > 0; });
    return 2 * std::max(static_cast<double>(positive) / static_cast<double>(sample.rows()), 1.0);
}

}  // namespace

// Columns can share a scale only if they are like things, and a row's total means something only if
// they are many amounts.
std::vector<Normalisation> possible_normalisations(const Summary& summary) {
    std::vector<double> deviations;
    for (const ColumnSummary& column : summary.columns) {
        if (!column.constant()) deviations.push_back(column.deviation);
    }
    std::ranges::sort(deviations);
    const std::size_t count = deviations.size();
    if (count < 16 || deviations[count - 1 - count / 10] > 30 * deviations[count / 10])
        return {Normalisation::standard};
    if (count < 32 || std::ranges::min(summary.columns, {}, &ColumnSummary::minimum).minimum < 0)
        return {Normalisation::standard, Normalisation::common};
    return {Normalisation::standard, Normalisation::common, Normalisation::logarithmic};
}

Features::Features(const Table& table, const Summary& summary, Normalisation units, Index width)
    : scaling(units == Normalisation::logarithmic
                  ? vae::logarithmic_scaling(table, typical_total(summary.sample))
                  : standardising(*table.values, summary, units == Normalisation::common)),
      values(table.values->rows(), table.schema.width()) {
    const Array rows = table.values->block(0, values.rows());
    parallel_ranges(values.rows(), 16, [&](Index first, Index count) {
        scaling.apply(rows, first, values.view().row_range(first, count));
    });
    if (width == values.columns()) return;
    axes = principal_axes(values, width, 4);
    Matrix<float> scores(values.rows(), width);
    multiply(values, transposed(Factor(axes)), scores, Precision::float32);
    values = std::move(scores);
}

Matrix<float> mapped(const Matrix<float>& rows, const Matrix<float>& map) {
    Matrix<float> result(rows.rows(), map.columns());
    multiply(rows, map.view(), result, Precision::float32);
    return result;
}

Matrix<float> shrinkage_lda(const Matrix<float>& rows, std::span<const Index> labels, Index classes,
                            double shrinkage) {
    const Index width = rows.columns();
    ClassStatistics statistics(classes, width);
    for (Index i = 0; i < rows.rows(); ++i) statistics.observe(labels[i], rows.row(i));
    std::vector<Index> present;
    for (Index c = 0; c < classes; ++c) {
        if (statistics.count[c] > 0) present.push_back(c);
    }
    const auto variances = statistics.pooled_variances(present);
    const double usual =
        std::reduce(variances.begin(), variances.end()) / static_cast<double>(width);
    Matrix<float> map(width, width);
    if (shrinkage == 0) {
        for (Index j = 0; j < width; ++j)
            map(j, j) = static_cast<float>(1 / std::sqrt(variances[j] + 1e-3 * usual));
        return map;
    }

    Matrix<double> residuals = copy_of<double>(rows.view());
    for (Index i = 0; i < rows.rows(); ++i)
        std::ranges::transform(residuals.row(i), statistics.mean.row(labels[i]), &residuals(i, 0),
                               std::minus());
    Matrix<double> root = cross_product(residuals);
    for (double& value : root.values())
        value /= static_cast<double>(std::max<Index>(rows.rows() - std::ssize(present), 1));
    for (Index j = 0; j < width; ++j) root(j, j) += shrinkage * usual;
    if (!cholesky(root)) throw Error("the covariance within classes is singular");
    invert_lower(root);

    // The rows are centred, so these are the directions in which the whitened means scatter.
    Matrix<double> axes =
        cross_product(product(take(statistics.mean, present), root, Transpose::right));
    eigen_decompose(axes);
    const Matrix<double> both = product(axes, root);
    for (Index j = 0; j < width; ++j) {
        for (Index k = 0; k < width; ++k) map(j, k) = static_cast<float>(both(width - 1 - k, j));
    }
    return map;
}

}  // namespace latent::zsl
