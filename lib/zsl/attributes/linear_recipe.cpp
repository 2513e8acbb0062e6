#include "base/memory_budget.hpp"
#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "zsl/attributes/recipes.hpp"
#include "zsl/linear/fine_tuning.hpp"
#include "zsl/linear/hyperparameter_search.hpp"
#include "zsl/linear/linear_vae.hpp"
#include "zsl/transductive/trial.hpp"
#include "zsl/validation/calibrated_stacking.hpp"
#include "zsl/validation/early_stopping.hpp"

namespace latent::zsl {
namespace {

/// Fine-tuning starts from LDA, so it gains within a few epochs or not at all.
constexpr Index most_fine_tuning_epochs = 40;
constexpr Index fine_tuning_patience = 3;

/// The costs of each fold, with the codes that `map_of` it gives.
std::vector<FoldCosts> fold_costs(const ClassCrossValidation& cv, const Features& features,
                                  const KernelParams& kernel,
                                  Callback<Matrix<float>(Index f)> map_of) {
    return cv.costs([&](Index f, const Fold& fold) {
        return FoldCodes(cv, fold, product(features.values, map_of(f))).costs(cv, fold, kernel);
    });
}

/// Fine-tunes the map of each fold, and gives the best number of epochs with its score. That is 0,
/// with the score of `lda`, unless they are clearly better.
std::pair<Index, CvScore> cross_validate_epochs(const FineTuningProblem& problem,
                                                std::vector<FoldCosts> lda_costs,
                                                const CvScore& lda, Progress& progress) {
    const ClassCrossValidation& cv = problem.cv;
    EarlyStopping stopping{.fixed_epochs = problem.options.epochs,
                           .most_epochs = cv.folds.empty() ? 0 : most_fine_tuning_epochs,
                           .patience = fine_tuning_patience,
                           .fit_variance_scale = true,
                           .states = std::vector<Record>(cv.folds.size()),
                           .best_costs = std::move(lda_costs)};
    // Each fold has its own codes of all rows. If they do not all fit, each epoch computes them.
    const auto reserved =
        reserve_memory(std::ssize(cv.folds) * std::ssize(problem.features.values.values()) *
                       element_bytes(Type::float32));
    const bool save_states = !reserved || CheckpointScope::current_journal();
    std::vector<std::optional<MetricFineTuning>> models(cv.folds.size());
    const auto train_fold = [&](Index f) {
        if (!models[f]) models[f].emplace(problem, cv.folds[f], stopping.states[f]);
        models[f]->run_epoch();
        if (save_states) stopping.states[f] = models[f]->save();
        Matrix<float> map = models[f]->map();
        if (!reserved) models[f].reset();
        return map;
    };
    const auto run_epoch = [&] {
        return fold_costs(cv, problem.features, problem.hyperparameters.kernel, train_fold);
    };
    const auto on_best = [] {};
    stopping.run(cv, run_epoch, on_best, progress);
    if (!stopping.fixed_epochs && !evaluate_folds(cv, stopping.best_costs).clearly_beats(lda))
        return {0, lda};
    return {stopping.best_epoch, calibrate(cv, stopping.best_costs)};
}

/// Gives the map for all classes, and its trace.
std::pair<Matrix<float>, Record> fine_tune(const FineTuningProblem& problem, Index epochs,
                                           Progress& progress) {
    CheckpointScope scope("fine-tuning");
    Index epoch = 0;
    Record state;
    const bool resumed = scope.restore(epoch, state);
    MetricFineTuning model(problem, problem.cv.whole(), state);
    if (!resumed) scope.save(epoch, model.save());
    while (epoch < epochs) {
        model.run_epoch();
        scope.save(++epoch, model.save());
        progress.advance(static_cast<double>(epoch) / static_cast<double>(epochs), "fine-tuning");
    }
    return {model.map(), model.trace()};
}

}  // namespace

Fit fit_linear(const ClassCrossValidation& cv, bool unlabeled, const Options& options,
               Progress& progress) {
    const Summary summary = summarise(cv.table);
    Phases phases(progress);
    Progress& searching = phases.next(0.4);
    const auto search = checkpointed("hyperparameters", [&] {
        return choose_hyperparameters(cv, summary, options.latent.value(), options.seed, searching);
    });
    const Hyperparameters& chosen = search.first;
    const Features& features = search.second;

    const auto lda_of = [&](Index f) { return features.lda(cv, cv.folds[f], chosen.shrinkage); };
    auto lda_costs =
        checkpointed("LDA", [&] { return fold_costs(cv, features, chosen.kernel, lda_of); });
    const CvScore lda = calibrate(cv, lda_costs);
    const FineTuningProblem problem{cv, features, chosen, options,
                                    lda.calibration.temperature * lda.calibration.variance_scale};
    const auto [epochs, score] =
        cross_validate_epochs(problem, std::move(lda_costs), lda, phases.next(0.7));
    const auto [map, trace] = fine_tune(problem, epochs, phases.next(1));
    progress.note(fmt::format("chose {}, {}, and {} of fine-tuning",
                              describe_hyperparameters(chosen),
                              counted(map.columns(), "latent unit"), counted(epochs, "epoch")));
    Fit fit{linear_vae(cv, summary, features, map), trace, epochs, score, chosen.kernel, chosen};
    fit.fine_tuning_temperature = problem.temperature;
    const auto lda_codes = [&](Index f) {
        return FoldCodes(cv, cv.folds[f], product(features.values, lda_of(f)));
    };
    fit.em_is_safe = !unlabeled || checkpointed("trial of EM", [&] {
        return em_is_safe_on_folds(cv, lda_codes, chosen.kernel, lda.calibration);
    });
    return fit;
}

vae::Model refit_linear(const ClassCrossValidation& cv, const Fit& fit, const Options& options) {
    const Summary summary = summarise(cv.table);
    Index width = options.latent.value();
    if (width < cv.table.schema.width()) width = std::min(width, cv.rows() - 1);  // of the PCA
    const Features features(cv.table, summary, fit.hyperparameters.normalisation, width);
    const FineTuningProblem problem{cv, features, fit.hyperparameters, options,
                                    fit.fine_tuning_temperature};
    Progress no_progress;
    return linear_vae(cv, summary, features, fine_tune(problem, fit.epochs, no_progress).first);
}

}  // namespace latent::zsl
