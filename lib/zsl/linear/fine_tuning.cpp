#include "zsl/linear/fine_tuning.hpp"

#include <cmath>

#include "table/views.hpp"
#include "zsl/model/terms.hpp"
#include "zsl/validation/early_stopping.hpp"

namespace latent::zsl {
namespace {

/// It needs no decoder: a linear one can undo any such map, so reconstruction would add nothing.
vae::Model identity_model(Index width) {
    const auto all = [&](double value) { return std::vector(width, value); };
    const Scaling none{all(0), all(1), all(-1e30), all(1e30)};
    auto model = vae::Model::dense({latent_columns(width)}, none,
                                   density::LatentSpec::independent(width), {}, {});
    const nn::Dense& head = model.encoder.head();
    for (Index j = 0; j < width; ++j) head.weights(model.parameters)(j, j) = 1;
    head.set_constant(model.parameters, {width, width}, Gaussians::exact_log_variance);
    return model;
}

}  // namespace

MetricFineTuning::MetricFineTuning(const ClassCrossValidation& cv, const Fold& fold,
                                   const Features& features, const Hyperparameters& hyperparameters,
                                   double temperature, const Options& options, const Record& state)
    : start_(state.arrays.empty()
                 ? fold_lda(cv, fold, features, hyperparameters.shrinkage)
                 : copy_of<float>(
                       state.array("start", {Record::any, Record::any}).to_matrix().view())),
      model_(identity_model(start_.columns())) {
    const Matrix<float> codes = mapped(features.values, start_);
    Gaussians classes =
        GaussianProcess(cv.attributes, fold.seen, FoldCodes(cv, fold, codes).statistics,
                        hyperparameters.kernel_params)
            .left_out();
    for (float& value : classes.log_variance.values())
        value += static_cast<float>(std::log(temperature));
    const auto labels = numbered_among(fold.seen, cv.labels);

    const auto all_classes = [count = classes.mean.rows()](
                                 Index /*step*/, std::span<const Index> /*rows*/,
                                 std::vector<Index>& chosen) { chosen = first_indices(count); };
    const vae::Phase phase{
        .name = "training",
        .terms = {{std::make_shared<EncodedClasses>(labels, classes.log_variance, options.margin)}},
        .epochs = endless,
        .batch_size = options.batch_size.value(),
        .learning_rate = options.learning_rate.value(),
        .samplers = {{rows_of(Array::of(classes.mean.view())), all_classes}},
        .schedule = constant_schedule};
    trainer_.emplace(model_, rows_of(Array::of(codes.view())),
                     vae::Split{RowSet(codes.rows(), fold.training)}, vae::Recipe{phase},
                     Precision::float32, options.seed, silence_);
    if (!state.arrays.empty()) trainer_->restore(state);
}

Record MetricFineTuning::save() const {
    Record state = trainer_->save();
    state.arrays["start"] = Array::of(start_.view());
    return state;
}

Matrix<float> MetricFineTuning::map() const {
    return mapped(
        start_,
        copy_of<float>(
            model_.encoder.head().weights(model_.parameters).column_range(0, start_.columns())));
}

}  // namespace latent::zsl
