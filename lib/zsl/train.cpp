#include "zsl/train.hpp"

#include <cmath>

#include "base/phases.hpp"
#include "preprocess/row_hashes.hpp"
#include "zsl/optimism.hpp"
#include "zsl/predict_options.hpp"
#include "zsl/recipes.hpp"
#include "zsl/transductive.hpp"

namespace latent::zsl {
namespace {

/// The linear recipe fits its encoder to a subsample that it holds in memory.
constexpr Index most_subsample_rows = 16'384;
constexpr Index most_subsample_values = Index{1} << 28;

void check_learnable(const Prior& prior, const Table& table) {
    const auto seen = prior.seen_classes();
    if (seen.size() < 2)
        throw Error("all rows have the label {}; at least two classes need rows",
                    in_quotes(prior.classes.names[seen[0]]));
    if (std::ranges::max(scaled_attributes(prior.classes.attributes, seen, 1).values()) == 0)
        throw Error(
            "all classes with rows have the same attributes, so nothing can be learnt from those");
    if (distinct_rows(*table.values, 2).size() < 2)
        throw Error("every column is constant, so there is nothing to learn");
}

Options with_defaults(Options options, Index rows, Index columns) {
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
                         {"settings/margin", options.margin},
                         {"settings/batch_size", options.batch_size.value()},
                         {"settings/learning_rate", options.learning_rate.value()},
                         {"settings/seed", options.seed}});
    if (options.recipe == Recipe::paper) {
        stage.values["settings/precision"] = name_of(options.precision.value());
    } else {
        stage.values["normalisation"] = name_of(fit.hyperparameters.normalisation);
        stage.values["shrinkage"] = fit.hyperparameters.shrinkage;
    }
}

void report_score(const CvScore& score, Index held_out, const Prior& prior, Progress& progress) {
    const bool calibrated = std::ranges::max(prior.rows) > 2;
    if (!calibrated)
        progress.warn(
            "with under three rows in each class, seen and unseen classes cannot be balanced; use "
            "zsl-predict --candidates");
    progress.note(fmt::format(
        "cross-validation with {} held out at a time: {}, {}", counted(held_out, "class"),
        held_out > 1 ? fmt::format("accuracy {:.3f} among them", score.unseen_accuracy)
                     : "no choice among them",
        calibrated ? fmt::format("harmonic mean {:.3f} among all", score.harmonic_mean)
                   : "no test rows of seen classes"));
}

}  // namespace

Trained train(const Examples& examples, Classes classes, const Options& requested,
              Progress& progress) {
    Prior prior;
    prior.classes = std::move(classes);
    prior.rows.resize(prior.classes.size());
    for (const Index label : examples.labels) ++prior.rows[label];
    for (const Index rows : prior.rows) {
        prior.seen.push_back(rows > 0);
        prior.unseen_weight.push_back(rows > 0 ? 0 : 1);
    }
    check_learnable(prior, examples.table);
    check_class_counts(prior, examples, requested.unlabeled_classes);
    const auto seen = prior.seen_classes();
    std::optional<Index> most_rows;
    if (requested.recipe == Recipe::linear)
        most_rows =
            std::min(most_subsample_rows, most_subsample_values / examples.table.schema.width());
    const ClassCrossValidation cv(examples.table, numbered_among(seen, examples.labels),
                                  take(prior.classes.attributes, seen), most_rows, requested.seed);
    const Options options = with_defaults(requested, cv.rows(), cv.table.schema.width());
    progress.note(fmt::format("{} seen and {} unseen", counted(cv.classes(), "class"),
                              prior.classes.size() - cv.classes()));
    prior.warn_of_duplicates(progress);
    if (cv.folds.empty())
        progress.warn(
            "with two seen classes none can be held out, so nothing is tuned or calibrated");

    Phases phases(progress);
    Progress& fitting = phases.next(examples.unlabeled ? 0.8 : 1);
    const Fit fit = options.recipe == Recipe::paper
                        ? fit_paper(cv, examples.unlabeled, prior, options, fitting)
                        : fit_linear(cv, options, fitting);
    prior.kernel_params = fit.hyperparameters.kernel;
    prior.calibration = fit.calibration;
    prior.linear = fit.linear_prior;
    prior.statistics = {prior.classes.size(), *options.latent};
    add_code_statistics(fit.model, *examples.table.values, examples.labels, prior.statistics);
    prior.predict_gaussians();
    Trained result{fit.model.save("zsl"), options};
    Record& stage = result.stage;
    if (most_rows) measure_optimism(examples, fit, prior, options, *most_rows, stage);
    if (examples.unlabeled && !prior.linear)
        transductive_update(prior, fit.model, *examples.unlabeled, options.unlabeled_classes,
                            phases.next(1));
    prior.save(stage);
    PredictOptions().save(stage, prior);
    save_fit(stage, fit, options);
    stage.values.insert({{"split_hash", split_hash(examples, prior.classes)},
                         {"training_rows", std::ssize(examples.labels)},
                         {"unlabeled_rows", examples.unlabeled ? examples.unlabeled->rows() : 0}});
    if (!cv.folds.empty()) {
        stage.values.insert({{"held_out_accuracy", fit.score.unseen_accuracy},
                             {"held_out_harmonic_mean", fit.score.harmonic_mean}});
        report_score(fit.score, cv.classes() - std::ssize(cv.folds[0].seen), prior, progress);
    }
    // A chosen 0 stays unset, since --epochs 0 refuses the options of training.
    if (fit.epochs > 0) result.options.epochs = fit.epochs;
    return result;
}

}  // namespace latent::zsl
