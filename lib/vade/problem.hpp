#pragma once

#include "vade/options.hpp"
#include "vae/train/train.hpp"

namespace latent::vade {

/// What all restarts share. The options are resolved, but perhaps for `epochs`.
struct Problem {
    Rows rows;
    Rows sample;  ///< on which the mixture is initialised, and trained by the default recipe
    std::vector<Index> sampled_rows;  ///< its rows' numbers in the table
    Shape image_shape;                ///< empty unless the rows may be treated as images
    Options options;
    vae::TrainOptions pretraining;
    Index most_epochs;  ///< with the mixture, if the options name no number
    WarmStart start;
    bool untrained;  ///< if `start` is, each restart initialises its weights
};

/// Validates the input, and resolves the options.
Problem prepare(const vae::TrainingTable& data, const Summary& summary, Options options,
                std::optional<WarmStart> warm_start, Progress& progress);

}  // namespace latent::vade
