#include "zsl/model/shared_space.hpp"

#include <cmath>

#include "math/directions.hpp"
#include "math/linear_algebra.hpp"

namespace latent::zsl {
namespace {

/// A class's mean is shrunk towards that of all rows, which counts for so many rows.
constexpr double prior_rows = 4;
/// A prior probability is this power of a size: later rows may come in other proportions.
constexpr double size_power = 0.5;
constexpr double correction_ridge = 1.5;

/// Each class's mean as a multiple of its centred description, plus a ridge regression of what
/// that leaves of the means of the classes with rows.
struct PredictedMeans {
    PredictedMeans(const Matrix<double>& centred, const ClassStatistics& statistics) {
        const auto known = statistics.classes_above(0);
        const Matrix<double> all = unit_rows(centred);
        const Matrix<double> inputs = take(all, known);
        Matrix<double> residuals = take(statistics.mean, known);
        centre = column_means(residuals);
        residuals = centred_on(centre, std::move(residuals));
        length = dot(residuals.values(), inputs.values()) / static_cast<double>(known.size());
        add_scaled(residuals.values(), -length, inputs.values());

        Matrix<double> root = product(inputs, inputs, Transpose::right);
        as_eigen(root).diagonal().array() += correction_ridge;
        if (!cholesky(root)) throw NumericalError("the descriptions are not finite");
        invert_lower(root);
        offsets = product(product(all, product(root, inputs), Transpose::right),
                          product(root, residuals));
        add_scaled(offsets.values(), length, all.values());
    }

    double length;               ///< the multiple
    std::vector<double> centre;  ///< [J] the mean of the classes with rows
    Matrix<double> offsets;      ///< [C×J] from it
};

}  // namespace

Matrix<double> SharedSpace::directions(const Matrix<double>& descriptions) const {
    return unit_rows(product(descriptions, axes));
}

SharedSpace::Prediction SharedSpace::predict(const Matrix<double>& directions,
                                             const ClassStatistics& statistics) const {
    const Matrix<double> centred = centred_on(mean_direction, directions);
    const PredictedMeans predicted(centred, statistics);
    const Matrix<double> described = corrected ? unit_rows(predicted.offsets) : centred;
    const auto& reference = corrected ? predicted.centre : origin;
    const auto centre = statistics.overall_mean();
    auto variances = statistics.pooled_variances(statistics.classes_above(0));
    // Axes that were fitted to few rows understate their least variances.
    as_eigen(variances).array() +=
        static_cast<double>(statistics.width()) / statistics.total_count();

    auto result = LinearClassifier::zero(statistics.classes(), statistics.width());
    Matrix<double> means = statistics.mean;
    for (Index c = 0; c < statistics.classes(); ++c) {
        const double count = statistics.count[c];
        if (count == 0)
            as_eigen(means.row(c)) =
                as_eigen(predicted.centre) + as_eigen(predicted.offsets.row(c));
        Eigen::RowVectorXd offset =
            (1 - unseen_weight(count)) * (as_eigen(statistics.mean.row(c)) - as_eigen(centre));
        if (count == 0 && places_empty_classes)
            offset = predicted.length * as_eigen(centred.row(c)).normalized();
        const Eigen::RowVectorXd lda = offset.cwiseQuotient(as_eigen(variances));
        const Eigen::RowVectorXd cosine = description_weight * as_eigen(described.row(c));
        as_eigen(result.weights.row(c)) = (lda + cosine).cast<float>();
        const double log_prior = places_empty_classes ? size_power * std::log1p(count) : 0;
        result.bias[c] = static_cast<float>(log_prior - lda.dot(as_eigen(centre) + offset / 2) -
                                            cosine.dot(as_eigen(reference)));
    }
    return {std::move(result), std::move(means)};
}

double SharedSpace::unseen_weight(double rows) {
    return prior_rows / (prior_rows + rows);
}

Record SharedSpace::save() const {
    return {{{"description_weight", description_weight},
             {"corrected", Index{corrected}},
             {"places_empty_classes", Index{places_empty_classes}}},
            {{"axes", Array::of(axes.view()).converted(Type::float32)},
             {"origin", Array::of(origin)},
             {"mean_direction", Array::of(mean_direction)}}};
}

SharedSpace SharedSpace::load(const Record& record, Index width, Index units) {
    return {record.matrix("axes", width, units),       record.numbers("origin", {units}),
            record.numbers("mean_direction", {units}), record.number("description_weight"),
            record.integer("corrected") != 0,          record.integer("places_empty_classes") != 0};
}

}  // namespace latent::zsl
