#pragma once

#include "gmm/model/model.hpp"

namespace latent::gmm {

/// `rows`, over all columns, with conditional means for missing values. `completed` has those means
/// given the free columns, which is not enough where a total is observed and two parts are missing.
Array imputed(const Model& model, const Array& rows, const Matrix<double>& completed);

}  // namespace latent::gmm
