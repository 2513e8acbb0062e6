#include <cmath>

#include "base/memory_budget.hpp"
#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "parallel/parallel_for.hpp"
#include "zsl/linear/fine_tuning.hpp"
#include "zsl/linear/linear_vae.hpp"
#include "zsl/recipes.hpp"
#include "zsl/validation/early_stopping.hpp"

namespace latent::zsl {
namespace {

Index choose_width(const ClassCrossValidation& cv, const Options& options) {
    constexpr Index most = 400;
    const Index columns = cv.table.schema.width();
    if (options.latent > columns) {
        throw UsageError("--latent {} is more than the {}", options.latent.value(),
                         counted(columns, "column"));
    }
    return options.latent.value_or(columns <= most ? columns
                                                   : std::min(most, std::ssize(cv.labels) - 1));
}

}  // namespace

Fit fit_default(const ClassCrossValidation& cv, Prior& prior, Options& options,
                Progress& progress) {
    const Summary summary = summarise(cv.table);
    const Index width = choose_width(cv, options);
    options.latent = width;
    options.batch_size =
        options.batch_size.value_or(std::max<Index>(std::ssize(cv.labels) / 32, 8));
    options.learning_rate = options.learning_rate.value_or(0.004 / std::sqrt(width));
    Phases phases(progress);
    Progress& designing = phases.next(0.4);
    const auto chosen = checkpointed(
        "design", [&] { return choose_hyperparameters(cv, summary, width, designing); });
    const Hyperparameters& hyperparameters = chosen.first;
    const Features& features = chosen.second;

    const auto try_folds = [&](Callback<Matrix<float>(Index f)> map_of) {
        std::vector<FoldCosts> fold_costs(cv.folds.size());
        parallel_for(std::ssize(fold_costs), [&](Index f) {
            const FoldCodes codes(cv, cv.folds[f], mapped(features.values, map_of(f)));
            fold_costs[f] = codes.costs(cv, cv.folds[f], hyperparameters.kernel_params);
        });
        return fold_costs;
    };
    EarlyStopping stopping{.fixed = options.epochs,
                           .most = cv.folds.empty() ? 0 : 40,
                           .patience = 3,
                           .fit_variance_scale = true,
                           .states = std::vector<Record>(cv.folds.size())};
    stopping.fold_costs = checkpointed("unrefined", [&] {
        return try_folds([&](Index f) {
            return fold_lda(cv, cv.folds[f], features, hyperparameters.shrinkage);
        });
    });
    const CvScore unrefined = calibrate(cv, stopping.fold_costs);
    const double temperature =
        unrefined.calibration.temperature * unrefined.calibration.variance_scale;
    std::vector<std::optional<MetricFineTuning>> rehearsals(cv.folds.size());
    // Each rehearsal has its own codes of all rows. If they do not all fit, they are made again
    // each epoch.
    const auto room = reserve_memory(std::ssize(rehearsals) * std::ssize(features.values.values()) *
                                     element_bytes(Type::float32));
    const bool keeping = !room || CheckpointScope::current_journal();
    const auto refine_fold = [&](Index f) {
        if (!rehearsals[f])
            rehearsals[f].emplace(cv, cv.folds[f], features, hyperparameters, temperature, options,
                                  stopping.states[f]);
        rehearsals[f]->run_epoch();
        if (keeping) stopping.states[f] = rehearsals[f]->save();
        Matrix<float> map = rehearsals[f]->map();
        if (!room) rehearsals[f].reset();
        return map;
    };
    stopping.cross_validate(
        cv, [&] { return try_folds(refine_fold); }, [] {}, phases.next(0.7));
    rehearsals.clear();
    stopping.states.clear();
    CvScore cv_score = calibrate(cv, stopping.fold_costs);
    if (!options.epochs && !cv_score.clearly_beats(unrefined)) {
        cv_score = unrefined;
        stopping.best_epoch = 0;
    }
    options.epochs = stopping.best_epoch;

    const Fold whole = cv.whole();
    CheckpointScope scope("refinement");
    Index epoch = 0;
    Record state;
    const bool resumed = scope.restore(epoch, state);
    MetricFineTuning fine_tuning(cv, whole, features, hyperparameters, temperature, options, state);
    if (!resumed) scope.save(epoch, fine_tuning.save());
    Progress& training = phases.next(1);
    while (epoch < stopping.best_epoch) {
        fine_tuning.run_epoch();
        scope.save(++epoch, fine_tuning.save());
        training.advance(static_cast<double>(epoch) / static_cast<double>(stopping.best_epoch),
                         "training");
    }
    const Matrix<float> map = fine_tuning.map();
    const auto variances =
        FoldCodes(cv, whole, mapped(features.values, map)).statistics.pooled_variances(whole.seen);
    Fit fit{linear_vae(cv.table, summary, features, map, variances),
            cv_score,
            {{{"normalisation", name_of(hyperparameters.units)},
              {"shrinkage", hyperparameters.shrinkage}},
             {}}};
    fit.findings.put("trace", {{}, fine_tuning.trace().arrays});
    prior.kernel_params = hyperparameters.kernel_params;
    prior.calibration = fit.cv_score.calibration;
    progress.note(fmt::format("chose {}, {}, and {} on the margin loss", hyperparameters.describe(),
                              counted(width, "latent unit"),
                              counted(stopping.best_epoch, "epoch")));
    return fit;
}

}  // namespace latent::zsl
