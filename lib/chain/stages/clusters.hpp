#pragma once

#include "chain/stages/stage.hpp"

/// What the stages with clusters share.
namespace latent::chain {

/// Sets the probabilities [N×K], and from them each row's cluster and confidence.
void assign_clusters(MatrixView<const float> responsibilities, store::Document& results);

/// Samples points, and sets the component that each came from.
Array sample_mixture(const gmm::Mixture& mixture, const SampleRequest& request,
                     store::Document& results);

}  // namespace latent::chain
