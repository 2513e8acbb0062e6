#pragma once

#include "preprocess/encoding/encoding.hpp"

namespace latent {

/// The categorical parts that follow from others by construction, and would be taken for latent
/// classes: a function of another part, as a currency is of a country or a flag of a zero amount;
/// and adjacent flags that exclude each other, as one-hot columns do. `sample` has some rows of the
/// encoding's columns.
std::vector<Implication> find_implications(const Encoding& encoding, const Matrix<double>& sample);

}  // namespace latent
