#pragma once

#include "nn/sequential.hpp"
#include "vae/likelihood/likelihood.hpp"

namespace latent::vae {

/// p(x|z): a network, and likelihoods that divide the table's columns and the network's outputs
/// among them, in order. At most one is of counts, since a row has one size factor.
struct Decoder {
    Decoder(nn::Parameters& parameters, Index latent_units, const Strings& layers,
            Likelihoods by_columns);

    /// Sets the targets, mask and size factors of some `rows` of `batch`, from row `first` of
    /// `block` on. Outliers are clipped in training, and not when rows are scored.
    void read_targets(const Array& block, Index first, Minibatch& batch, IndexRange rows,
                      bool clipped) const;

    /// −log p(x|z) in scaled units for one row of `batch`, given the network's outputs for z.
    float loss(const nn::Parameters& parameters, const Minibatch& batch, Index row,
               std::span<const float> decoded, const RowGradient& gradient = {}) const;

    nn::Sequential network;
    Likelihoods likelihoods;
    Scaling target_scaling;  ///< theirs, side by side
    /// Added to a log density in scaled units, it gives that in the data's own.
    double log_jacobian = 0;
};

}  // namespace latent::vae
