#pragma once

#include "vae/inference.hpp"

/// Rows with missing values. A row's result depends on no other.
namespace latent::vae {

/// encode() for rows that may be incomplete. The reconstruction of such a row includes what its
/// missing values are expected to add, so that it compares with that of complete rows. An empty row
/// gets the posterior N(0, 1).
Encoded encode_incomplete(const Model& model, const Array& rows);

/// The table's columns, with a missing number replaced by its conditional mean, and a category by
/// its most probable level. `encoded` is that of the `rows`.  → [N×D]
Matrix<double> imputed(const Model& model, const Array& rows, const Encoded& encoded);

}  // namespace latent::vae
