#pragma once

#include "gmm/model/model.hpp"

namespace latent::gmm {

/// Whole `rows` with each gap replaced by its mean given the rest of the row. `completed` has the
/// free columns given the free columns, which is not all where a total is known and two of its
/// parts are not.
Array imputed(const Model& model, const Array& rows, const Matrix<double>& completed);

}  // namespace latent::gmm
