#pragma once

#include "base/progress.hpp"
#include "store/document.hpp"

namespace latent::chain {

/// The stages and history of `model`, without what discloses single rows; latent-tools(7) has the
/// rules. The steps that need the rows run before training: gmm/disclosure.hpp and
/// zsl/disclosure.hpp. An Error if a stage cannot be shared.
store::Document model_only(const store::Document& model, Progress& progress);

}  // namespace latent::chain
