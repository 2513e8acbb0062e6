#include "zsl/validation/early_stopping.hpp"

#include "checkpoint/scope.hpp"

namespace latent::zsl {

void EarlyStopping::cross_validate(const ClassCrossValidation& cv,
                                   Callback<std::vector<FoldCosts>()> run_epoch,
                                   Callback<void()> on_best, Progress& progress) {
    double best =
        fold_costs.empty() ? -1 : evaluate_folds(cv, fold_costs, fit_variance_scale).score();
    Index epoch = 0;
    CheckpointScope scope("rehearsal");
    for (scope.restore(epoch, best, best_epoch, fold_costs, states, best_codes);
         ++epoch <= fixed.value_or(std::min(most, best_epoch + patience));
         scope.save(epoch, best, best_epoch, fold_costs, states, best_codes)) {
        ranks::barrier();  // in case of a stop
        auto latest = run_epoch();
        const CvScore cv_score = evaluate_folds(cv, latest, fit_variance_scale);
        progress.detail(fmt::format("rehearsal, epoch {}: accuracy {:.3f}, harmonic mean {:.3f}",
                                    epoch, cv_score.unseen_accuracy, cv_score.harmonic_mean));
        progress.advance(static_cast<double>(epoch) / static_cast<double>(fixed.value_or(most)),
                         "rehearsing on held-out classes");
        if (!fixed && cv_score.score() < best + 0.0005) continue;
        best = cv_score.score();
        best_epoch = epoch;
        fold_costs = std::move(latest);
        on_best();
    }
}

}  // namespace latent::zsl
