#include "zsl/model/gaussian_process.hpp"

#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "math/linear_algebra.hpp"
#include "table/views.hpp"

namespace latent::zsl {
namespace {

template <class Values>
double average(const Values& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::vector<double> square_lengths(const Matrix<double>& rows) {
    std::vector<double> lengths(rows.rows());
    for (Index i = 0; i < rows.rows(); ++i) {
        for (const double value : rows.row(i)) lengths[i] += value * value;
    }
    return lengths;
}

std::vector<double> column_medians(const Matrix<double>& rows) {
    std::vector<double> medians;
    std::vector<double> column(rows.rows());
    for (Index j = 0; j < rows.columns(); ++j) {
        for (Index i = 0; i < rows.rows(); ++i) column[i] = rows(i, j);
        std::ranges::sort(column);
        medians.push_back(
            std::midpoint(column[(column.size() - 1) / 2], column[column.size() / 2]));
    }
    return medians;
}

}  // namespace

Matrix<double> attribute_points(const Matrix<double>& attributes, std::span<const Index> seen,
                                double power) {
    Matrix<double> points(attributes.rows(), attributes.columns());
    std::vector<double> column(seen.size());
    double total = 0;
    for (Index a = 0; a < points.columns(); ++a) {
        std::ranges::transform(seen, column.begin(), [&](Index c) { return attributes(c, a); });
        if (std::ranges::min(column) == std::ranges::max(column)) continue;
        const double centre = average(column);
        for (double& value : column) value = (value - centre) * (value - centre);
        const double variance = average(column);
        const double factor = std::pow(variance, -power / 2);
        total += variance * factor * factor;
        for (Index c = 0; c < points.rows(); ++c)
            points(c, a) = (attributes(c, a) - centre) * factor;
    }
    for (double& value : points.values()) value /= total > 0 ? std::sqrt(total) : 1;
    return points;
}

GaussianProcess::GaussianProcess(const Matrix<double>& attributes, std::span<const Index> seen,
                                 const ClassStatistics& statistics,
                                 const KernelParams& kernel_params)
    : kernel_params_(kernel_params),
      points_(attribute_points(attributes, seen, kernel_params.power)),
      variance_(average(statistics.pooled_variances(seen))) {
    // Scaled to vary by 1 among the seen classes, so that the nugget means the same at any
    // sharpness.
    const auto size = static_cast<double>(seen.size());
    kernel_scale_ =
        1 / std::max(1 + kernel_params.nugget / size - average(kernel(seen, seen).values()), 1e-3);
    Matrix<double> root = kernel(seen, seen);
    if (!cholesky(root)) throw Error("the attributes are too extreme to be compared");
    invert_lower(root);
    const Matrix<double> precision = cross_product(root);

    mean_field_ = measure(means(statistics, seen), precision, left_out_.mean);
    for (Index c = 0; c < precision.rows(); ++c)
        unseen_error_ += average(mean_field_.amplitude) / variance_ / precision(c, c) / size;
    if (kernel_params.gp_target != GpTarget::means) {
        variance_field_ =
            measure(log_variances(statistics, seen), precision, left_out_.log_variance);
    } else {
        variance_field_.level.assign(statistics.units(), std::log(variance_));
        left_out_.log_variance = {precision.rows(), statistics.units(),
                                  static_cast<float>(std::log(variance_))};
    }
    if (kernel_params.gp_target == GpTarget::departures) {
        typical_ = column_medians(take(statistics.mean, seen));
        departure_field_ =
            measure(log_departures(statistics, seen), precision, left_out_.log_variance);
        for (Index c = 0; c < precision.rows(); ++c)
            std::ranges::copy(typical_, &left_out_.mean(c, 0));
    }
    // The KL of a typical row from its own class.
    left_out_.baseline =
        static_cast<float>((average(variance_field_.level) - Gaussians::exact_log_variance) *
                           static_cast<double>(statistics.units()) / 2);
}

Gaussians GaussianProcess::predict(const ClassStatistics& statistics) const {
    const auto classes_above = [&](double count) {
        auto classes = first_indices(points_.rows());
        std::erase_if(classes, [&](Index c) { return statistics.count[c] <= count; });
        return classes;
    };
    const bool shared = kernel_params_.gp_target == GpTarget::means;
    Gaussians result{regress(mean_field_, means(statistics, classes_above(0.01))),
                     regress(variance_field_,
                             shared ? Readings() : log_variances(statistics, classes_above(1.5))),
                     left_out_.baseline};
    if (kernel_params_.gp_target != GpTarget::departures) return result;

    // A class without rows is spread about the typical one, and that guess weighs as much as one
    // row.
    const Matrix<float> departures =
        regress(departure_field_, log_departures(statistics, classes_above(1.5)));
    for (Index c = 0; c < departures.rows(); ++c) {
        const auto share = static_cast<float>(1 / (1 + statistics.count[c]));
        for (Index j = 0; j < departures.columns(); ++j) {
            result.mean(c, j) =
                std::lerp(result.mean(c, j), static_cast<float>(typical_[j]), share);
            result.log_variance(c, j) =
                std::lerp(result.log_variance(c, j), departures(c, j), share);
        }
    }
    return result;
}

GaussianProcess::Readings GaussianProcess::means(const ClassStatistics& statistics,
                                                 std::span<const Index> classes) const {
    Readings readings{{classes.begin(), classes.end()},
                      take(statistics.count, classes),
                      take(statistics.mean, classes)};
    for (double& weight : readings.weights) weight /= variance_;
    return readings;
}

// With ν degrees of freedom, log s² has a variance of about 2/ν and falls short by 1/ν + 1/3ν².
GaussianProcess::Readings GaussianProcess::log_variances(const ClassStatistics& statistics,
                                                         std::span<const Index> classes) const {
    Readings readings{{classes.begin(), classes.end()}, {}, take(statistics.scatter, classes)};
    for (Index i = 0; i < readings.values.rows(); ++i) {
        const double freedom = statistics.count[classes[i]] - 1;
        readings.weights.push_back(freedom / 2);
        for (double& value : readings.values.row(i)) {
            value = freedom > 0 ? std::log(value / freedom + 1e-4 * variance_) +
                                      (1 + 1 / (3 * freedom)) / freedom
                                : std::log(variance_);
        }
    }
    return readings;
}

GaussianProcess::Readings GaussianProcess::log_departures(const ClassStatistics& statistics,
                                                          std::span<const Index> classes) const {
    Readings readings = log_variances(statistics, classes);
    for (Index i = 0; i < readings.values.rows(); ++i) {
        for (Index j = 0; j < readings.values.columns(); ++j) {
            const double apart = statistics.mean(classes[i], j) - typical_[j];
            readings.values(i, j) = std::log(std::exp(readings.values(i, j)) + apart * apart);
        }
    }
    return readings;
}

Matrix<double> GaussianProcess::kernel(std::span<const Index> rows,
                                       std::span<const Index> columns) const {
    const Matrix<double> left = take(points_, rows);
    const Matrix<double> right = take(points_, columns);
    const auto left_lengths = square_lengths(left);
    const auto right_lengths = square_lengths(right);
    Matrix<double> result = product(left, right, Transpose::right);
    for (Index i = 0; i < left.rows(); ++i) {
        for (Index k = 0; k < right.rows(); ++k) {
            const double distance = left_lengths[i] + right_lengths[k] - 2 * result(i, k);
            result(i, k) = kernel_scale_ * std::exp(-kernel_params_.rbf_gamma * distance) +
                           (rows[i] == columns[k] ? kernel_params_.nugget : 0);
        }
    }
    return result;
}

// The likeliest amplitude is yᵀK⁻¹y / n; a class left out is predicted as y − (K⁻¹y) / diag K⁻¹.
GaussianProcess::Field GaussianProcess::measure(Readings readings, const Matrix<double>& precision,
                                                Matrix<float>& left_out) {
    Matrix<double>& values = readings.values;
    const auto size = static_cast<double>(values.rows());
    Field field{std::vector<double>(values.columns()), std::vector<double>(values.columns())};
    for (Index j = 0; j < values.columns(); ++j) {
        for (Index c = 0; c < values.rows(); ++c) field.level[j] += values(c, j) / size;
        for (Index c = 0; c < values.rows(); ++c) values(c, j) -= field.level[j];
    }
    const Matrix<double> solved = product(precision, values);
    left_out.reshape(values.rows(), values.columns());
    for (Index c = 0; c < values.rows(); ++c) {
        for (Index j = 0; j < values.columns(); ++j) {
            field.amplitude[j] += values(c, j) * solved(c, j) / size;
            const double error = solved(c, j) / precision(c, c);
            left_out(c, j) = static_cast<float>(field.level[j] + values(c, j) - error);
        }
    }
    // New classes also differ in units along which the seen ones do not.
    const double usual = average(field.amplitude);
    for (double& amplitude : field.amplitude) amplitude = 0.3 * amplitude + 0.7 * usual;
    return field;
}

// For a unit of amplitude r the posterior mean is r·K·(r·K + W⁻¹)⁻¹·y. With W^½·K·W^½ = Qᵀ·E·Q that
// is K·W^½·Qᵀ · r/(1 + r·E) · Q·W^½·y, so one decomposition serves all units.
Matrix<float> GaussianProcess::regress(const Field& field, Readings readings) const {
    const Index known = std::ssize(readings.classes);
    const Index units = std::ssize(field.level);
    Matrix<double> result(points_.rows(), units);
    if (known > 0) {
        Matrix<double> basis = kernel(readings.classes, readings.classes);
        const auto weigh_columns = [&] {
            for (Index i = 0; i < known; ++i) {
                for (Index k = 0; k < known; ++k) basis(i, k) *= std::sqrt(readings.weights[k]);
            }
        };
        weigh_columns();
        for (Index i = 0; i < known; ++i) {
            for (double& value : basis.row(i)) value *= std::sqrt(readings.weights[i]);
            std::ranges::transform(readings.values.row(i), field.level, &readings.values(i, 0),
                                   std::minus());
        }
        const auto energies = eigen_decompose(basis);
        weigh_columns();
        Matrix<double> parts = product(basis, readings.values);
        for (Index i = 0; i < known; ++i) {
            for (Index j = 0; j < units; ++j)
                parts(i, j) *=
                    field.amplitude[j] / (1 + field.amplitude[j] * std::max(energies[i], 0.0));
        }
        result = product(kernel(first_indices(points_.rows()), readings.classes),
                         product(basis, parts, Transpose::left));
    }
    for (Index c = 0; c < result.rows(); ++c)
        std::ranges::transform(result.row(c), field.level, &result(c, 0), std::plus());
    return copy_of<float>(result.view());
}

}  // namespace latent::zsl
