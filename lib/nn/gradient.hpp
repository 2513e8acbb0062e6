#pragma once

#include "math/product/matmul.hpp"
#include "nn/parameters.hpp"

namespace latent::nn {

/// The gradient of one step, in a flat buffer laid out like the parameters.
///
/// That of a weight matrix is either materialised in the buffer, or kept as the two factors of
/// inputsᵀ · output gradients. The optimiser then uses each tile of that product as it is computed,
/// which saves writing the whole to memory and reading it back.
class Gradient {
public:
    struct Factored {
        Slot slot;
        MatrixView<const float> inputs;
        MatrixView<const float> output_gradients;
    };

    Gradient(const Parameters& parameters, Precision precision);

    void clear();

    /// Adds the sum of `rows` to the gradient of a vector.
    void add_rows(const Slot& slot, MatrixView<const float> rows);
    /// A matrix takes one of these two in a step. The factors must last until the optimiser's step.
    void set_factored(const Factored& factors) { factored_.push_back(factors); }
    /// The gradient of a matrix, as zeros for the caller to fill.
    MatrixView<float> materialise(const Slot& slot);
    /// Adds to the gradient of a matrix that has been materialised.
    void add(const Slot& slot, MatrixView<const float> values);

    /// Materialises every product, and gives the whole buffer, to be summed over ranks or checked.
    std::span<float> flatten();

    /// The norm of the gradient of all vectors. Every layer's bias is among them, so a spike or a
    /// NaN anywhere in the backward pass shows here, before any product is computed.
    double vector_norm() const;

    Precision precision() const { return precision_; }
    std::span<const float> buffer() const { return buffer_; }
    const std::vector<Factored>& factored() const { return factored_; }
    /// The slots whose gradient is in the buffer: all vectors, and then some matrices.
    const std::vector<Slot>& materialised() const { return materialised_; }

private:
    Precision precision_;
    Buffer<float> buffer_;
    std::vector<Slot> materialised_;
    std::size_t vector_count_;
    std::vector<Factored> factored_;
};

}  // namespace latent::nn
