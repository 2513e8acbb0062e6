#pragma once

#include "chain/stages/stage.hpp"

namespace latent::chain {

/// Codes that move along one latent variable at a time.
struct Walk {
    /// From the mean of the stage's prior, or of one cluster or class. A normal variable takes that
    /// many `steps`, from three deviations below to three above; a categorical one takes each
    /// choice.
    Walk(const Stage& stage, std::optional<Index> cluster, Index steps);

    Array codes;
    Annotations rows;  ///< which variable moves in each, and its value
};

}  // namespace latent::chain
