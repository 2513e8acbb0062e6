#pragma once

#include <optional>

#include "table/held_out.hpp"
#include "vae/loss/loss.hpp"
#include "vae/train/collapsed_latents.hpp"
#include "vae/train/trainer.hpp"

/// The work of vae-train: one phase with early stopping.
namespace latent::vae {

enum class Prior { normal, mixture };
inline Strings names(Prior /*tag*/) {
    return {"normal", "mixture"};
}

struct TrainOptions {
    std::optional<Index> epochs{};
    std::optional<Index> batch_size{};
    std::optional<double> learning_rate{};
    LossOptions loss{};
    std::optional<double> warm_up{};
    double validation = 0.1;
    std::optional<Index> patience{};
    std::optional<Precision> precision{};
    Index seed = 0;
    std::optional<Prior> prior{};
    std::optional<Index> components{};
    std::optional<gmm::Mixture> earlier_prior{};  ///< a mixture that is to be trained further
};

/// Enough epochs for that many steps.
inline Index epochs_for(Index steps, Index rows, Index batch_size) {
    return divide_up(steps, divide_up(rows, batch_size));
}

/// The options with defaults for those that are not set, for a table of that many rows.
TrainOptions resolve(TrainOptions options, const Model& model, Index rows);

/// The validation rows of a table with that many.
HeldOutRows held_out_rows(Index rows, const TrainOptions& options);

struct TrainResult {
    Trace trace;
    LatentUsage usage;
    Index training_rows;
    HeldOutRows held_out;
    std::optional<gmm::Mixture> prior;  ///< if it was learnt
};

/// The options must be resolved.
TrainResult train(Model& model, const Rows& data, const TrainOptions& options, Progress& progress);

/// The trained model as a stage, with its settings and its trace.
Record save_stage(const Model& model, const TrainOptions& options, const TrainResult& result);

}  // namespace latent::vae
