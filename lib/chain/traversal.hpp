#pragma once

#include "chain/stages/stage.hpp"

namespace latent::chain {

/// A latent traversal: codes that move along one latent variable at a time.
struct Traversal {
    /// From the mean of the stage's prior, or of one cluster or class. A normal variable takes that
    /// many `steps`, over three standard deviations each way; a categorical one takes each
    /// category.
    Traversal(const Stage& stage, std::optional<Index> cluster, Index steps);

    Array codes;
    Annotations rows;  ///< which variable moves in each, and its value
};

}  // namespace latent::chain
