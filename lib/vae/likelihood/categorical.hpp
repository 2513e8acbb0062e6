#pragma once

#include "preprocess/encoding/encoding.hpp"
#include "vae/likelihood/likelihood.hpp"

namespace latent::vae {

/// A softmax for each categorical part of an `encoding`. The targets are the numbers of the levels.
/// It starts from their frequencies in the `sample` of the table, if there is one.
std::shared_ptr<Likelihood> categorical_likelihood(const Encoding& encoding,
                                                   const Matrix<double>& sample = {});

}  // namespace latent::vae
