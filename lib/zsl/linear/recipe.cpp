#include <cmath>

#include "base/memory_budget.hpp"
#include "base/phases.hpp"
#include "parallel/parallel_for.hpp"
#include "checkpoint/scope.hpp"
#include "zsl/linear/linear_vae.hpp"
#include "zsl/recipes.hpp"
#include "zsl/linear/fine_tuning.hpp"
#include "zsl/validation/early_stopping.hpp"

namespace latent::zsl {
namespace {

Index choose_width(const Study& study, const Options& options) {
    constexpr Index most = 400;
    const Index columns = study.table.schema.width();
    if (options.latent > columns) {
        throw UsageError("--latent {} is more than the {}", options.latent.value(),
                         counted(columns, "column"));
    }
    return options.latent.value_or(columns <= most ? columns
                                                   : std::min(most, std::ssize(study.labels) - 1));
}

}  // namespace

Fit fit_default(const Study& study, Prior& prior, Options& options, Progress& progress) {
    const Summary summary = summarise(study.table);
    const Index width = choose_width(study, options);
    options.latent = width;
    options.batch_size =
        options.batch_size.value_or(std::max<Index>(std::ssize(study.labels) / 32, 8));
    options.learning_rate = options.learning_rate.value_or(0.004 / std::sqrt(width));
    Phases phases(progress);
    Progress& designing = phases.next(0.4);
    const auto chosen =
        job::once("design", [&] { return choose_design(study, summary, width, designing); });
    const Design& design = chosen.first;
    const Features& features = chosen.second;

    const auto try_folds = [&](Callback<Matrix<float>(Index f)> map_of) {
        std::vector<Trial> trials(study.folds.size());
        parallel_for(std::ssize(trials), [&](Index f) {
            const FoldCodes codes(study, study.folds[f], mapped(features.values, map_of(f)));
            trials[f] = codes.trial(study, study.folds[f], design.smoothing);
        });
        return trials;
    };
    Stopping stopping{.fixed = options.epochs,
                      .most = study.folds.empty() ? 0 : 40,
                      .patience = 3,
                      .may_inflate = true,
                      .states = std::vector<Record>(study.folds.size())};
    stopping.trials = job::once("unrefined", [&] {
        return try_folds([&](Index f) {
            return fold_discriminant(study, study.folds[f], features, design.shrinkage);
        });
    });
    const Verdict unrefined = calibrate(study, stopping.trials);
    const double temperature = unrefined.calibration.temperature * unrefined.calibration.inflation;
    std::vector<std::optional<Refinement>> rehearsals(study.folds.size());
    // Each rehearsal has its own codes of all rows. If they do not all fit, they are made again
    // each epoch.
    const auto room = reserve_memory(std::ssize(rehearsals) * std::ssize(features.values.values()) *
                                     element_bytes(Type::float32));
    const bool keeping = !room || job::Bookmark::current_journal();
    const auto refine_fold = [&](Index f) {
        if (!rehearsals[f])
            rehearsals[f].emplace(study, study.folds[f], features, design, temperature, options,
                                  stopping.states[f]);
        rehearsals[f]->run_epoch();
        if (keeping) stopping.states[f] = rehearsals[f]->save();
        Matrix<float> map = rehearsals[f]->map();
        if (!room) rehearsals[f].reset();
        return map;
    };
    stopping.rehearse(
        study, [&] { return try_folds(refine_fold); }, [] {}, phases.next(0.7));
    rehearsals.clear();
    stopping.states.clear();
    Verdict verdict = calibrate(study, stopping.trials);
    if (!options.epochs && !verdict.clearly_beats(unrefined)) {
        verdict = unrefined;
        stopping.best_epoch = 0;
    }
    options.epochs = stopping.best_epoch;

    const Fold whole = study.whole();
    job::Bookmark bookmark("refinement");
    Index epoch = 0;
    Record state;
    const bool resumed = bookmark.recall(epoch, state);
    Refinement refinement(study, whole, features, design, temperature, options, state);
    if (!resumed) bookmark.keep(epoch, refinement.save());
    Progress& training = phases.next(1);
    while (epoch < stopping.best_epoch) {
        refinement.run_epoch();
        bookmark.keep(++epoch, refinement.save());
        training.advance(static_cast<double>(epoch) / static_cast<double>(stopping.best_epoch),
                         "training");
    }
    const Matrix<float> map = refinement.map();
    const auto variances =
        FoldCodes(study, whole, mapped(features.values, map)).evidence.pooled_variances(whole.seen);
    Fit fit{linear_vae(study.table, summary, features, map, variances),
            verdict,
            {{{"units", name_of(design.units)}, {"shrinkage", design.shrinkage}}, {}}};
    fit.findings.put("trace", {{}, refinement.trace().arrays});
    prior.smoothing = design.smoothing;
    prior.calibration = fit.verdict.calibration;
    progress.note(fmt::format("chose {}, {}, and {} on the margin loss", design.describe(),
                              counted(width, "latent unit"),
                              counted(stopping.best_epoch, "epoch")));
    return fit;
}

}  // namespace latent::zsl
