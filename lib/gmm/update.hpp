#pragma once

#include "gmm/accumulate.hpp"
#include "gmm/floor.hpp"

namespace latent::gmm {

struct Update {
    Mixture mixture;
    std::vector<Bound> bounds;  ///< for each component
    Index reseeded = 0;         ///< components that had lost their rows, and took half of another
};

/// The M-step: the most likely mixture of that model, given the statistics and the floor.
Update update(const Pass& pass, Covariance model, std::span<const double> floor, Type arithmetic);

}  // namespace latent::gmm
