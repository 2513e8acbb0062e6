#pragma once

#include "zsl/model/prior.hpp"

namespace latent::zsl {

/// What a guessed row counts for, beside a labelled one.
constexpr double unlabeled_weight = 0.25;

/// Learns from the codes of rows whose classes are among `candidates`, by EM.
void transductive_update(Prior& prior, const Matrix<float>& codes,
                         std::span<const Index> candidates, Progress& progress);

}  // namespace latent::zsl
