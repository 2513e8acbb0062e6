#pragma once

#include "vade/options.hpp"

/// Variational deep embedding (VaDE; Jiang et al., 2017): a VAE whose prior is a Gaussian mixture.
namespace latent::vade {

struct Result {
    Record stage;     ///< the best of the restarts
    Options options;  ///< resolved
};

/// The `summary` of the table is needed only without a warm start.
Result cluster(const vae::TrainingTable& data, const Summary& summary, const Options& options,
               Progress& progress, std::optional<WarmStart> warm_start = {});

}  // namespace latent::vade
