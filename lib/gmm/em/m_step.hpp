#pragma once

#include "gmm/em/constraints.hpp"
#include "gmm/em/e_step.hpp"

namespace latent::gmm {

/// The M-step: the most likely mixture that satisfies its covariance model and the floor, given the
/// E-step under `previous`. An empty component is re-seeded with half of another.
ConstrainedMixture m_step(const EStepResult& expected, const Mixture& previous,
                          const VarianceFloor& floor, Type arithmetic);

}  // namespace latent::gmm
