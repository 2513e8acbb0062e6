#pragma once

#include "math/eigen.hpp"

/// Rows as directions. It includes Eigen, so it is for sources only.
namespace latent {

template <class T>
std::vector<double> column_means(const Matrix<T>& rows) {
    std::vector<double> means(rows.columns());
    for (Index i = 0; i < rows.rows(); ++i)
        as_eigen(means) += as_eigen(rows.row(i)).template cast<double>();
    as_eigen(means) /= static_cast<double>(rows.rows());
    return means;
}

template <class T>
Matrix<T> centred_on(std::span<const double> centre, Matrix<T> rows) {
    as_eigen(rows).rowwise() -= as_eigen(centre).template cast<T>().eval();
    return rows;
}

/// A row of zeros stays as it is.
template <class T>
Matrix<T> unit_rows(Matrix<T> rows) {
    for (auto row : as_eigen(rows).rowwise()) row.normalize();
    return rows;
}

/// Each row as a unit vector, less the mean of those, and again as a unit vector.
template <class T>
Matrix<T> centred_directions(Matrix<T> rows) {
    rows = unit_rows(std::move(rows));
    const auto centre = column_means(rows);
    return unit_rows(centred_on(centre, std::move(rows)));
}

}  // namespace latent
