#include "zsl/validation/early_stopping.hpp"

#include "checkpoint/scope.hpp"
#include "zsl/validation/calibrated_stacking.hpp"

namespace latent::zsl {

void EarlyStopping::run(const ClassCrossValidation& cv,
                        Callback<std::vector<FoldCosts>()> run_epoch, Callback<void()> on_best,
                        Progress& progress) {
    constexpr double min_delta = 0.0005;  // a smaller gain does not renew the patience
    const auto planned = static_cast<double>(fixed_epochs.value_or(most_epochs));
    double best =
        best_costs.empty() ? -1 : evaluate_folds(cv, best_costs, fit_variance_scale).score();
    Index epoch = 0;
    CheckpointScope scope("early stopping");
    for (scope.restore(epoch, best, best_epoch, best_costs, states, best_codes);
         ++epoch <= fixed_epochs.value_or(std::min(most_epochs, best_epoch + patience));
         scope.save(epoch, best, best_epoch, best_costs, states, best_codes)) {
        ranks::barrier();  // lets all ranks stop here
        auto costs = run_epoch();
        const CvScore result = evaluate_folds(cv, costs, fit_variance_scale);
        progress.detail(fmt::format("cross-validation, epoch {}: {}", epoch, result.describe()));
        progress.advance(static_cast<double>(epoch) / planned, "cross-validating the epochs");
        if (!fixed_epochs && result.score() < best + min_delta) continue;
        best = result.score();
        best_epoch = epoch;
        best_costs = std::move(costs);
        on_best();
    }
}

}  // namespace latent::zsl
