#pragma once

#include "nn/parameters.hpp"

namespace latent::vae {

/// The rows of a step, as the networks and the likelihoods take them.
class Minibatch {
public:
    Minibatch() = default;
    Minibatch(const Minibatch&) = delete;  // the views would be of the original

    /// Allocates only in order to grow.
    void reshape(Index rows, Index columns) {
        inputs = input_buffer_.reshape(rows, columns);
        targets = target_buffer_.reshape(rows, columns);
        mask.resize(rows);
        size_factors.resize(rows);
    }

    MatrixView<float> inputs;   ///< [B×D] scaled for the encoder; 0 where a value is missing
    MatrixView<float> targets;  ///< [B×D] scaled for the likelihoods; likewise
    /// [B] The columns whose values are missing, ascending: empty if all are observed.
    std::vector<std::vector<Index>> mask;
    /// [B] The total of a row's counts over the typical total; 1 if there are no counts.
    std::vector<double> size_factors;

private:
    nn::AlignedMatrix input_buffer_;
    nn::AlignedMatrix target_buffer_;
};

}  // namespace latent::vae
