#pragma once

#include "base/progress.hpp"
#include "store/document.hpp"

namespace latent::chain {

/// The stages and history of `model`, without what tells of single rows; latent-tools(7) has the
/// rules. What needs the rows themselves is in gmm/disclosure.hpp and zsl/disclosure.hpp, and
/// comes first. An Error if a stage cannot be shared.
store::Document model_only(const store::Document& model, Progress& progress);

}  // namespace latent::chain
