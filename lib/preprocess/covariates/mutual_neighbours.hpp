#pragma once

#include <vector>

#include "math/matrix.hpp"

namespace latent {

/// The shift of `points` against `reference`, from their mutual nearest neighbours (Haghverdi and
/// others, 2018). Unlike the difference of the means, it allows for other shares of the classes.
std::vector<float> mutual_neighbour_shift(const Matrix<float>& points,
                                          const Matrix<float>& reference);

}  // namespace latent
