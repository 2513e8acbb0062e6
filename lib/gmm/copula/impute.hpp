#pragma once

#include "gmm/copula/copula.hpp"

namespace latent::gmm {

/// Fills in missing values: a category with its most probable level, and a number with its
/// conditional mean. That stays within the column's range, and is rounded as the column is unless
/// the column has few steps. Linear relations among the columns come before both.
Array imputed(const Copula& copula, const Array& rows);

}  // namespace latent::gmm
