#pragma once

#include "gmm/model/mixture.hpp"
#include "vade/init/soft_labels.hpp"
#include "vae/inference.hpp"

namespace latent::vade {

struct Assignment {
    SoftLabels labels;
    std::vector<double> weights;  ///< the mean of q(c|x), which maximises the ELBO
    double kl = 0;                ///< per row
};

/// The rows' clusters under a mixture prior.
Assignment assign(const vae::Encoded& codes, const gmm::Mixture& mixture);

}  // namespace latent::vade
