#pragma once

#include "nn/sequential.hpp"
#include "vae/likelihood/likelihood.hpp"

namespace latent::vae {

/// p(x|z, covariates): a network, and likelihoods that divide the targets and the network's outputs
/// among them, in order. At most one is of counts, since a row has one size factor.
struct Decoder {
    /// What a forward pass leaves for the backward pass.
    struct Activations {
        nn::AlignedMatrix inputs;
        nn::Activations network;
    };

    /// The network's inputs are z, and then that many `trained_terms` of the covariates.
    Decoder(nn::Parameters& parameters, Index latent_units, Index trained_terms,
            const Strings& layers, Likelihoods by_columns);

    Index target_width() const { return std::ssize(target_scaling.centre); }

    /// The outputs for the codes `z`. `design` has a row for each, or one for all.
    MatrixView<float> forward(const nn::Parameters& parameters, MatrixView<const float> z,
                              MatrixView<const float> design, Activations& activations,
                              Precision precision = Precision::float32) const;

    /// −log p(x|z) in scaled units for one row of `batch`, given the network's outputs for z.
    float loss(const nn::Parameters& parameters, const Minibatch& batch, Index row,
               std::span<const float> decoded, const RowGradient& gradient = {}) const;

    nn::Sequential network;
    Likelihoods likelihoods;
    Scaling target_scaling;  ///< theirs, side by side
    /// What each term that came after training adds to the outputs.  [terms × outputs]
    Matrix<float> offsets;
};

}  // namespace latent::vae
