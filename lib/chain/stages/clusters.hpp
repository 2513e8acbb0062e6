#pragma once

#include "chain/stages/stage.hpp"
#include "gmm/model/mixture.hpp"

/// What the stages with clusters share.
namespace latent::chain {

/// Sets the probabilities [N×K], and from them each row's cluster and confidence.
void assign(MatrixView<const float> shares, store::Document& results);

/// Draws points, and sets the cluster that each came from.
Array draw_from(const gmm::Mixture& mixture, const Draw& request, store::Document& results);

}  // namespace latent::chain
