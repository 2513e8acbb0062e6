#pragma once

#include "math/matmul.hpp"
#include "nn/parameters.hpp"

namespace latent::nn {

/// The gradient of one step, in a flat buffer laid out like the parameters.
///
/// That of a weight matrix is inputsᵀ · output gradients, and is first kept as those two factors.
/// The optimiser can then use each tile of the product as it is made, which saves writing the whole
/// to memory and reading it back.
class Gradient {
public:
    struct Product {
        Slot slot;
        MatrixView<const float> inputs;
        MatrixView<const float> output_gradients;
    };

    Gradient(const Parameters& parameters, Precision precision);

    /// Forgets the last step.
    void clear();

    /// Adds the sum of `rows` to the gradient of a vector.
    void add_rows(const Slot& slot, MatrixView<const float> rows);
    /// Sets the gradient of a matrix. The factors must last until the step is taken.
    void set_product(const Product& product) { products_.push_back(product); }

    /// Multiplies the products out, and gives the whole flat buffer: the form in which gradients
    /// can be summed or checked.
    std::span<float> flatten();

    /// The length of the gradient of all vectors. Every layer's bias is among them, so a spike or a
    /// NaN anywhere in the backward pass shows here, before any product is made.
    double vector_norm() const;

    Precision precision() const { return precision_; }
    std::span<const float> buffer() const { return buffer_; }
    const std::vector<Product>& products() const { return products_; }
    /// The slots whose gradient is in the buffer.
    const std::vector<Slot>& filled() const { return filled_; }

private:
    Precision precision_;
    Buffer<float> buffer_;
    std::vector<Slot> filled_;
    std::size_t vector_count_;
    std::vector<Product> products_;
};

}  // namespace latent::nn
