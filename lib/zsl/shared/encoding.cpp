#include "zsl/shared/encoding.hpp"

#include <cmath>

#include "checkpoint/scope.hpp"
#include "math/directions.hpp"
#include "math/stats/lda.hpp"
#include "zsl/linear/linear_vae.hpp"

namespace latent::zsl {
namespace {

/// The standard deviation over the rows of a description's logit. Encoders differ far more in the
/// spread of their cosines than in what that spread says.
constexpr double description_logit_deviation = 2.5;
/// Of the whitening that the Gaussian process is given, as a share of the mean variance.
constexpr double regression_shrinkage = 0.5;

constexpr double unclipped = 1e30;

ClassCrossValidation folds_of(const Examples& examples, const Classes& classes, Index seed) {
    const auto sizes = examples.class_sizes(classes.size());
    auto seen = first_indices(classes.size());
    std::erase_if(seen, [&](Index c) { return sizes[c] == 0; });
    // A held-out class needs only its description, so one other class is enough.
    const Index held_out =
        FoldPlan::usual_held_out(std::ssize(seen)).value_or(std::ssize(seen) - 1);
    return {examples,
            classes.attributes,
            seen,
            {held_out, FoldPlan::usual_most_rows(examples.table.schema), seed}};
}

}  // namespace

SharedEncoding::SharedEncoding(const Examples& examples, const Classes& classes, Index seed)
    : cv(folds_of(examples, classes, seed)),
      summary(summarise(cv.table)),
      features(cv.table, summary, Normalisation::common, cv.table.schema.width()),
      rotation(checkpointed(
          "axes", [&] { return within_class_axes(features.values, cv.labels, cv.classes()); })),
      codes(product(features.values, rotation)) {
    // Rows of unseen classes may lie far from these, and clipping would change their cosines.
    Scaling& scaling = features.scaling;
    std::ranges::fill(scaling.lower, -unclipped);
    std::ranges::fill(scaling.upper, unclipped);
    space.axes = copy_of<double>(rotation.view());
    space.origin.resize(codes.columns());
    as_eigen(space.origin) = -as_eigen(scaling.centre) * as_eigen(space.axes) / scaling.scale[0];
    space.mean_direction = column_means(space.directions(classes.attributes));
    const Matrix<float> described =
        copy_of<float>(centred_on(space.mean_direction, space.directions(cv.attributes)).view());
    const Matrix<float> logits = product(codes, described, Transpose::right);
    const double variance = as_eigen(logits).cast<double>().cwiseAbs2().mean();
    if (variance > 0) space.description_weight = description_logit_deviation / std::sqrt(variance);
}

vae::Model SharedEncoding::model() const {
    return linear_vae(cv, summary, features, rotation);
}

std::vector<FoldCosts> SharedEncoding::costs(const SharedSpace& variant) const {
    const Matrix<double> directions = variant.directions(cv.attributes);
    return cv.costs([&](Index /*number*/, const Fold& fold) {
        const FoldCodes own(cv, fold, codes);
        return costs_of(variant.predict(directions, own.statistics).classifier, own.test);
    });
}

std::vector<FoldCosts> SharedEncoding::regression_costs() const {
    const auto variances = cv.pooled_variances(codes);
    const Eigen::ArrayXd shrunk =
        as_eigen(variances).array() + regression_shrinkage * as_eigen(variances).mean();
    Matrix<float> whitened = codes;
    as_eigen(whitened) = as_eigen(codes) * shrunk.rsqrt().cast<float>().matrix().asDiagonal();
    return cv.costs([&](Index /*number*/, const Fold& fold) {
        return FoldCodes(cv, fold, whitened).costs(cv, fold, {});
    });
}

}  // namespace latent::zsl
