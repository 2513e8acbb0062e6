#pragma once

#include "base/progress.hpp"
#include "gmm/fit.hpp"

/// Row weights and partial labels, from the user's columns.
namespace latent::gmm {

/// Refuses text, gaps and negative values.
void set_weights(Supervision& supervision, const RowSource& column);

/// Each label gets a component, in sorted order; or, in a model to start `from`, the component of
/// that name or number. A gap is no label, and nor is −1 where it plainly takes the place of gaps.
void set_labels(Supervision& supervision, const RowSource& column, const std::optional<Model>& from,
                Progress& progress);

}  // namespace latent::gmm
