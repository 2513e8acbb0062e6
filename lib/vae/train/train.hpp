#pragma once

#include <optional>

#include "base/progress.hpp"
#include "vae/loss/loss.hpp"

namespace latent::vae {

/// What is not set is chosen from the number of rows and the size of the model.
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
};

/// Sets what is not set, for a table of that many rows.
void choose_schedule(TrainOptions& options, Index rows, const Architecture& architecture);

/// Trains `model`, and gives it as a stage, with its settings and trace. The choices made are
/// stored in `options`.
Record train(Model& model, const Rows& data, TrainOptions& options, Progress& progress);

}  // namespace latent::vae
