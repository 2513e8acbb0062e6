#pragma once

#include <optional>

#include "base/progress.hpp"
#include "zsl/linear/hyperparameters.hpp"

/// How long to train is learnt in a rehearsal. The learning rate is steady, so that the first
/// epochs of a long run are the same as a short one.
namespace latent::zsl {

constexpr Index endless = 2'000'000'000;

inline double constant_schedule(double /*step*/, double /*steps*/) {
    return 1;
}

struct EarlyStopping {
    /// Calls `run_epoch`, which gives its trials, until `patience` epochs have brought nothing or
    /// there have been `most`. If the user has `fixed` the number, that many are run and the last
    /// is kept. Epoch 0 counts too if `trials` already holds its outcome. `on_best` is told of each
    /// new best.
    void cross_validate(const ClassCrossValidation& cv,
                        Callback<std::vector<FoldCosts>()> run_epoch, Callback<void()> on_best,
                        Progress& progress);

    std::optional<Index> fixed;
    Index most;
    Index patience;
    bool fit_variance_scale;

    std::vector<FoldCosts> fold_costs{};  ///< of the best epoch
    Index best_epoch = 0;
    /// What `run_epoch` needs to go on from a checkpoint, and keeps current: one for each model.
    std::vector<Record> states{};
    FoldCodes best_codes{};  ///< for `on_best` to set
};

}  // namespace latent::zsl
