#pragma once

#include "table/scaling.hpp"

namespace latent::vade {

/// The points among which neighbours are sought: each row's code, beside the leading principal
/// components of the scaled row or, given an image shape, of its edges.
///
/// A code squeezes the gaps between clusters and the components know nothing of curves; together
/// they make fewer false neighbours than codes alone.
Matrix<float> describe_rows(const Array& rows, const Scaling& scaling, const Shape& image_shape,
                            const Matrix<float>& codes);

}  // namespace latent::vade
