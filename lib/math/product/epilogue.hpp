#pragma once

#include <span>

#include "math/matrix.hpp"

namespace latent {

/// Element-wise operations fused into a product, in this order.
struct Epilogue {
    std::span<const float> bias{};        ///< added to every row
    bool relu = false;                    ///< negative values become zero
    MatrixView<const float> relu_mask{};  ///< ReLU's backward pass: zero unless this is positive
};

}  // namespace latent
