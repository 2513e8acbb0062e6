#pragma once

#include "base/progress.hpp"
#include "vade/init/levels.hpp"
#include "vade/init/space.hpp"

namespace latent::vade {

/// With that many `clusters`, one level. With 0, it considers many and chooses one: that whose
/// number of clusters is nearest to `resolution` times that of the best.
Levels find_levels(const Space& space, Index clusters, double resolution, Index seed,
                   Progress& progress);

}  // namespace latent::vade
