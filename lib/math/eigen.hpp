#pragma once

#include <Eigen/Core>

#include "math/matrix.hpp"

namespace latent {

// Eigen's view of our memory, for small linear algebra outside the kernels. Include it from sources
// only, as it is slow to compile. The build turns off Eigen's vector instructions and its tuning to
// the cache, so that a result depends on neither an address nor the processor.

template <class T>
auto as_eigen(MatrixView<T> matrix) {
    using Plain =
        Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Mapped = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
    return Eigen::Map<Mapped, Eigen::Unaligned, Eigen::OuterStride<>>(
        matrix.data, matrix.rows, matrix.columns, Eigen::OuterStride<>(matrix.stride));
}

/// A span or a vector is a row vector.
template <std::ranges::contiguous_range Values>
auto as_eigen(Values&& values) {
    using T = std::remove_reference_t<std::ranges::range_reference_t<Values>>;
    using Plain = Eigen::RowVectorX<std::remove_const_t<T>>;
    using Mapped = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
    return Eigen::Map<Mapped>(values.data(), std::ssize(values));
}

template <class T>
auto as_eigen(Matrix<T>& matrix) {
    return as_eigen(matrix.view());
}

template <class T>
auto as_eigen(const Matrix<T>& matrix) {
    return as_eigen(matrix.view());
}

}  // namespace latent
