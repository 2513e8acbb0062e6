#include "zsl/attributes/fit.hpp"

#include <cmath>

#include "base/phases.hpp"
#include "vae/inference.hpp"
#include "zsl/attributes/recipes.hpp"
#include "zsl/transductive/update.hpp"
#include "zsl/validation/optimism.hpp"

namespace latent::zsl {
namespace {

Options with_defaults(Options options, Index rows, Index columns) {
    options.margin = options.margin.value_or(1);
    if (options.recipe == Recipe::paper) {
        options.latent = options.latent.value_or(100);
        options.hidden = options.hidden.value_or(std::vector<Index>{1000, 1000});
        options.batch_size = options.batch_size.value_or(std::clamp<Index>(rows / 16, 8, 128));
        options.learning_rate = options.learning_rate.value_or(5e-4);
        options.precision = options.precision.value_or(fastest_precision());
        return options;
    }
    if (options.latent > columns)
        throw UsageError("--latent {} is more than the {}", *options.latent,
                         counted(columns, "column"));
    constexpr Index most_units = 400;  // LDA is cubic in them
    options.latent =
        options.latent.value_or(columns <= most_units ? columns : std::min(most_units, rows - 1));
    options.batch_size = options.batch_size.value_or(std::max<Index>(rows / 32, 8));
    options.learning_rate = options.learning_rate.value_or(0.004 / std::sqrt(*options.latent));
    return options;
}

void save_fit(Record& stage, const Fit& fit, const Options& options) {
    stage.put("trace", fit.trace);
    stage.values.insert({{"epochs", fit.epochs},
                         {"settings/recipe", name_of(options.recipe)},
                         {"settings/margin", options.margin.value()},
                         {"settings/batch_size", options.batch_size.value()},
                         {"settings/learning_rate", options.learning_rate.value()}});
    if (options.recipe == Recipe::paper) {
        stage.values["settings/precision"] = name_of(options.precision.value());
    } else {
        stage.values["normalisation"] = name_of(fit.hyperparameters.normalisation);
        stage.values["shrinkage"] = fit.hyperparameters.shrinkage;
    }
}

}  // namespace

Fitted fit_on_attributes(const Examples& examples, Prior prior, const Options& requested,
                         Progress& progress) {
    const auto seen = prior.seen_classes();
    if (std::ranges::max(scaled_attributes(prior.classes.attributes, seen, 1).values()) == 0)
        throw Error(
            "all classes with rows have the same attributes, so nothing can be learnt from those");
    const bool is_linear = requested.recipe == Recipe::linear;
    FoldPlan plan{FoldPlan::usual_held_out(std::ssize(seen)), {}, requested.seed};
    if (is_linear) plan.most_rows = FoldPlan::usual_most_rows(examples.table.schema);
    const ClassCrossValidation cv(examples, prior.classes.attributes, seen, plan);
    const Options options = with_defaults(requested, cv.rows(), cv.table.schema.width());
    prior.warn_of_duplicates(progress);
    if (cv.folds.empty())
        progress.warn(
            "with two seen classes none can be held out, so nothing is tuned or calibrated");

    const Rows unlabeled = examples.unlabeled();
    Phases phases(progress);
    Progress& fitting = phases.next(unlabeled ? 0.8 : 1);
    const Fit fit = is_linear ? fit_linear(cv, unlabeled != nullptr, options, fitting)
                              : fit_paper(cv, unlabeled, prior, options, fitting);
    prior.predictor = fit.predictor;
    prior.calibration = fit.score.calibration;
    Fitted result{Model::of(fit.model, prior, examples), options};
    save_fit(result.report, fit, options);
    report_score(fit.score, cv, result.report, progress);
    // A chosen 0 stays unset, since --epochs 0 refuses the options of training.
    if (fit.epochs > 0) result.options.epochs = fit.epochs;
    if (!is_linear) {
        result.unlabeled_rows = unlabeled ? unlabeled->rows() : 0;
        return result;
    }
    const auto refit = [&](const Examples& fewer) {
        return Model::of(refit_linear({fewer, prior.classes.attributes, seen, plan}, fit, options),
                         prior, fewer);
    };
    measure_optimism(examples, std::ssize(examples.labels), result.model, refit, options.seed,
                     result.report);
    if (unlabeled)
        result.unlabeled_rows = transductive_update(
            result.model.prior, vae::encode(fit.model, *unlabeled).mean, options.unlabeled_classes,
            fit.em_is_safe, options.seed, phases.next(1));
    return result;
}

}  // namespace latent::zsl
