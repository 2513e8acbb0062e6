#pragma once

#include "vae/model.hpp"
#include "zsl/linear/features.hpp"

namespace latent::zsl {

/// The VAE without hidden layers whose codes are features · map. Its decoder is the least-squares
/// regression of `table` on them, and its posterior variances maximise the ELBO under a prior with
/// these `variances`.
vae::Model linear_vae(const Table& table, const Summary& summary, const Features& features,
                      const Matrix<float>& map, const std::vector<double>& variances);

}  // namespace latent::zsl
