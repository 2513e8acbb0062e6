#pragma once

#include "nn/parameters.hpp"

namespace latent::vae {

/// The rows of a step, as the networks and the likelihoods take them.
class Minibatch {
public:
    struct Widths {
        Index inputs;
        Index targets;
        Index terms = 0;
    };

    Minibatch() = default;
    Minibatch(const Minibatch&) = delete;  // the views would be of the original

    /// Allocates only in order to grow.
    void reshape(Index rows, const Widths& widths) {
        inputs = input_buffer_.reshape(rows, widths.inputs);
        targets = target_buffer_.reshape(rows, widths.targets);
        design = design_buffer_.reshape(rows, widths.terms);
        mask.resize(rows);
        size_factors.resize(rows);
        log_jacobians.resize(rows);
    }

    MatrixView<float> inputs;   ///< for the encoder
    MatrixView<float> targets;  ///< encoded and scaled for the likelihoods; 0 where missing
    MatrixView<float> design;   ///< of the covariates, for the decoder
    /// [B] The targets that are missing, ascending: empty if all are observed.
    std::vector<std::vector<Index>> mask;
    /// [B] The total of a row's counts over the typical total; 1 if there are no counts.
    std::vector<double> size_factors;
    /// [B] Added to a log density of the targets, it gives that in the data's own units. It is not
    /// set in training.
    std::vector<double> log_jacobians;

private:
    nn::AlignedMatrix input_buffer_;
    nn::AlignedMatrix target_buffer_;
    nn::AlignedMatrix design_buffer_;
};

}  // namespace latent::vae
