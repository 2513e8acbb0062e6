#pragma once

#include "gmm/model/model.hpp"

namespace latent::gmm {

/// `rows`, over all columns, with each missing value replaced by its conditional mean. `completed`
/// has those means given the free columns, which is not enough where a total is observed and two of
/// its parts are missing.
Array imputed(const Model& model, const Array& rows, const Matrix<double>& completed);

}  // namespace latent::gmm
