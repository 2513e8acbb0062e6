#pragma once

#include "vade/options.hpp"

/// Variational deep embedding (VaDE; Jiang et al., 2017): a VAE whose prior is a Gaussian mixture.
namespace latent::vade {

struct Result {
    Record stage;     ///< the best of the restarts
    Options options;  ///< resolved
};

Result cluster(const Table& table, const Options& options, Progress& progress,
               std::optional<WarmStart> warm_start = {});

}  // namespace latent::vade
