#pragma once

#include "vade/options.hpp"

namespace latent::vade {

/// Trains a VAE whose prior is a mixture, and gives the best of the restarts as a stage. The
/// choices made are stored in `options`.
Record cluster(const Table& table, Options& options, Progress& progress);

}  // namespace latent::vade
