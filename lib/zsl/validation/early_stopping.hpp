#pragma once

#include <optional>

#include "base/progress.hpp"
#include "math/record.hpp"
#include "zsl/validation/cross_validation.hpp"

namespace latent::zsl {

/// The length of a phase that its caller ends.
constexpr Index unlimited_epochs = 2'000'000'000;

/// With this learning-rate schedule, a short run is the same as the first epochs of a long one.
inline double constant_schedule(double /*step*/, double /*steps*/) {
    return 1;
}

/// Chooses the number of epochs by the cross-validated score.
struct EarlyStopping {
    /// Calls `run_epoch`, which trains the model of each fold, and `on_best` after each best epoch.
    /// Epoch 0 counts too if `best_costs` is already set.
    void run(const ClassCrossValidation& cv, Callback<std::vector<FoldCosts>()> run_epoch,
             Callback<void()> on_best, Progress& progress);

    std::optional<Index> fixed_epochs;  ///< if set, that many are run and the last is kept
    Index most_epochs;
    Index patience;
    bool fit_variance_scale;

    // What a checkpoint holds.
    std::vector<Record> states;  ///< of each fold's model, for `run_epoch` to keep current
    std::vector<FoldCosts> best_costs{};
    FoldCodes best_codes{};  ///< for `on_best` to set
    Index best_epoch = 0;
};

}  // namespace latent::zsl
