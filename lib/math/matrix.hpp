#pragma once

#include <algorithm>
#include <cassert>
#include <span>
#include <type_traits>

#include "base/index.hpp"
#include "math/buffer.hpp"

namespace latent {

/// Borrowed rows of numbers, `stride` elements apart.
template <class T>
struct MatrixView {
    T* data = nullptr;
    Index rows = 0;
    Index columns = 0;
    Index stride = columns;

    /// Not checked, since kernels work on whole vectors in the padding around a view.
    T& operator()(Index row, Index column) const { return data[row * stride + column]; }
    std::span<T> row(Index row) const {
        assert(row >= 0 && row < rows);
        return {data + row * stride, static_cast<std::size_t>(columns)};
    }
    MatrixView row_range(Index first, Index count) const {
        assert(first >= 0 && count >= 0 && first + count <= rows);
        return {data + first * stride, count, columns, stride};
    }
    MatrixView column_range(Index first, Index count) const {
        assert(first >= 0 && count >= 0 && first + count <= columns);
        return {data + first, rows, count, stride};
    }
    operator MatrixView<const T>() const { return {data, rows, columns, stride}; }
};

/// A dense matrix in row order, zero when new.
template <class T>
class Matrix {
public:
    Matrix() = default;
    Matrix(Index rows, Index columns, T value = T{})
        : rows_(rows), columns_(columns), values_(rows * columns, value) {}

    Index rows() const { return rows_; }
    Index columns() const { return columns_; }

    /// Changes the shape and leaves the contents unspecified. Allocates only in order to grow.
    void reshape(Index rows, Index columns) {
        rows_ = rows;
        columns_ = columns;
        if (rows * columns > std::ssize(values_)) values_.resize(rows * columns);
    }

    T& operator()(Index row, Index column) { return values_[offset(row, column)]; }
    const T& operator()(Index row, Index column) const { return values_[offset(row, column)]; }
    std::span<T> row(Index row) { return view().row(row); }
    std::span<const T> row(Index row) const { return view().row(row); }
    std::span<T> values() { return std::span(values_).first(rows_ * columns_); }
    std::span<const T> values() const { return std::span(values_).first(rows_ * columns_); }

    MatrixView<T> view() { return {values_.data(), rows_, columns_}; }
    MatrixView<const T> view() const { return {values_.data(), rows_, columns_}; }
    operator MatrixView<T>() { return view(); }
    operator MatrixView<const T>() const { return view(); }

    void serialize(auto& archive) { archive(rows_, columns_, values_); }

private:
    Index offset(Index row, Index column) const {
        assert(row >= 0 && row < rows_ && column >= 0 && column < columns_);
        return row * columns_ + column;
    }

    Index rows_ = 0;
    Index columns_ = 0;
    Buffer<T> values_;
};

template <class T>
void fill(MatrixView<T> matrix, std::type_identity_t<T> value) {
    for (Index row = 0; row < matrix.rows; ++row) std::ranges::fill(matrix.row(row), value);
}

/// A copy, with elements of type `To`.
template <class To, class From>
Matrix<To> copy_of(MatrixView<From> matrix) {
    Matrix<To> result(matrix.rows, matrix.columns);
    for (Index i = 0; i < matrix.rows; ++i) std::ranges::copy(matrix.row(i), result.row(i).begin());
    return result;
}

/// A copy with rows of zeros added. The `columns` are its own, unless it has no rows.
template <class T>
Matrix<T> with_more_rows(const Matrix<T>& matrix, Index rows, Index columns) {
    Matrix<T> result(rows, columns);
    std::ranges::copy(matrix.values(), result.values().begin());
    return result;
}

/// A copy of the given rows.
template <class T>
Matrix<T> take(const Matrix<T>& matrix, std::span<const Index> rows) {
    Matrix<T> result(std::ssize(rows), matrix.columns());
    for (Index i = 0; i < result.rows(); ++i)
        std::ranges::copy(matrix.row(rows[i]), result.row(i).begin());
    return result;
}

template <class T>
std::vector<T> take(const std::vector<T>& values, std::span<const Index> positions) {
    std::vector<T> result;
    result.reserve(positions.size());
    for (const Index at : positions) result.push_back(values[at]);
    return result;
}

}  // namespace latent
