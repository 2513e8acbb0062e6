#include "zsl/model/class_regression.hpp"

#include <cmath>

#include "math/linear_algebra.hpp"
#include "support.hpp"
#include "table/views.hpp"

namespace latent::test {
namespace {

/// Class c has 3 + c rows about its mean.
ClassStatistics statistics_about(const Matrix<float>& means, Index seen, float noise) {
    ClassStatistics statistics(means.rows(), means.columns());
    for (Index c = 0; c < seen; ++c) {
        auto rows = normal_matrix<float>(3 + c, means.columns(), c);
        for (Index i = 0; i < rows.rows(); ++i) {
            for (Index j = 0; j < rows.columns(); ++j)
                rows(i, j) = means(c, j) + noise * rows(i, j);
            statistics.add_row(c, rows.row(i));
        }
    }
    return statistics;
}

/// The mean of a process with this kernel between the classes, from the textbook's formula.
std::vector<double> textbook_posterior(const Matrix<double>& kernel,
                                       const ClassStatistics& statistics, Index seen) {
    const auto inverse = [](Matrix<double> matrix) {
        REQUIRE(cholesky(matrix));
        invert_lower(matrix);
        return cross_product(matrix);
    };
    const auto columns = kernel.view().column_range(0, seen);
    Matrix<double> among = copy_of<double>(columns.row_range(0, seen));
    Matrix<double> values = take(statistics.mean, first_indices(seen));
    double prior_mean = 0;
    for (const double value : values.values()) prior_mean += value / static_cast<double>(seen);
    for (double& value : values.values()) value -= prior_mean;
    const double amplitude =
        product(values, product(inverse(among), values), Transpose::left)(0, 0) /
        static_cast<double>(seen);
    for (Index c = 0; c < seen; ++c)
        among(c, c) +=
            statistics.pooled_variances(first_indices(seen))[0] / statistics.count[c] / amplitude;
    auto result =
        Array::of(product(columns, product(inverse(among), values)).view()).to_vector<double>();
    for (double& value : result) value += prior_mean;
    return result;
}

}  // namespace

TEST_CASE("the means of seen and unseen classes are those of a Gaussian process") {
    const auto attributes = normal_matrix<double>(10, 3, 1);
    const auto statistics = statistics_about(normal_matrix<float>(10, 1, 2), 7, 2);
    const auto points = zsl::scaled_attributes(attributes, first_indices(7), 0.5);
    Matrix<double> kernel(10, 10);
    double mean_kernel = 0;
    for (Index a = 0; a < 10; ++a) {
        for (Index b = 0; b < 10; ++b) {
            for (Index j = 0; j < 3; ++j) kernel(a, b) += std::pow(points(a, j) - points(b, j), 2);
            kernel(a, b) = std::exp(-0.25 * kernel(a, b));
            if (a < 7 && b < 7) mean_kernel += kernel(a, b) / 49;
        }
    }
    for (double& value : kernel.values()) value /= 1 - mean_kernel;
    for (Index c = 0; c < 10; ++c) kernel(c, c) += 0.15;
    const auto predicted =
        zsl::ClassRegression(attributes, first_indices(7), statistics, {}).predict(statistics);
    CHECK(distance(Array::of(predicted.mean.view()),
                   Array::of(textbook_posterior(kernel, statistics, 7))) < 1e-5);
}

TEST_CASE("means that are linear in the attributes are predicted, also by leave-one-out") {
    const auto attributes = normal_matrix<double>(40, 3, 1);
    const auto means = copy_of<float>(product(attributes, normal_matrix<double>(3, 4, 2)).view());
    const auto statistics = statistics_about(means, 30, 1e-3F);
    const zsl::ClassRegression regression(attributes, first_indices(30), statistics,
                                          {0.5, 0.002, 1e-5});
    CHECK(distance(regression.predict(statistics).mean, means) < 0.02);
    CHECK(distance(regression.leave_one_out().mean, take(means, first_indices(30))) < 0.05);
    CHECK(regression.unseen_weight(0) == 1);
}

}  // namespace latent::test
