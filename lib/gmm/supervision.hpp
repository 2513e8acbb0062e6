#pragma once

#include "base/progress.hpp"
#include "gmm/model/model.hpp"
#include "gmm/model/observations.hpp"

/// Sample weights and the labels of a semi-supervised fit, from the user's columns.
namespace latent::gmm {

struct Supervision {
    RowSupervision rows{};
    Strings classes{};  ///< the labels of the first components
};

/// Refuses text, missing values and negative values.
void set_weights(Supervision& supervision, const RowSource& column);

/// Each label gets a component, in sorted order; or, for a warm start `from` a model, the component
/// of that name or number. A missing value means unlabelled; so does −1 where it stands for that.
void set_labels(Supervision& supervision, const RowSource& column, const std::optional<Model>& from,
                Progress& progress);

}  // namespace latent::gmm
