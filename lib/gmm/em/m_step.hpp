#pragma once

#include "gmm/em/e_step.hpp"
#include "gmm/em/prior.hpp"
#include "gmm/em/variance_floor.hpp"

namespace latent::gmm {

/// A mixture that satisfies its covariance model and the variance floor.
struct ConstrainedMixture {
    void serialize(auto& archive) { archive(mixture, floor_status, reseeded); }

    Mixture mixture;
    std::vector<FloorStatus> floor_status;  ///< [K]
    Index reseeded = 0;                     ///< empty components that the M-step replaced
};

/// Replaces unconstrained covariances by the most likely ones that the model and the floor allow
/// (Celeux and Govaert 1995). The 14 models differ only here. Where there is no closed form this
/// improves on `previous`, which is enough for generalised EM. Normalises weights and
/// probabilities.
ConstrainedMixture project_to_constraints(Mixture mixture, const Mixture& previous,
                                          const VarianceFloor& floor, Type arithmetic);

/// The M-step: the most likely mixture that satisfies its covariance model and the floor, given the
/// E-step under `previous`. An empty component is re-seeded with half of another. A `prior`
/// shrinks the estimates before they are constrained.
ConstrainedMixture m_step(const EStepResult& expected, const Mixture& previous,
                          const VarianceFloor& floor, Type arithmetic,
                          const std::optional<Prior>& prior = {});

}  // namespace latent::gmm
