#include "math/product/float_product.hpp"

#include "math/product/matmul.hpp"

namespace latent {

Matrix<float> product(MatrixView<const float> left, MatrixView<const float> right,
                      Transpose which) {
    if (which != Transpose::left) {
        const Factor factor(right, which == Transpose::right);
        Matrix<float> result(left.rows, factor.columns());
        multiply(left, factor, result, Precision::float32);
        return result;
    }
    Matrix<float> result(left.columns, right.columns);
    store_outer_products(left, right, Precision::float32, result);
    return result;
}

}  // namespace latent
