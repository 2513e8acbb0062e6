#pragma once

#include "math/matrix.hpp"
#include "parallel/ranks.hpp"

namespace latent {

/// The rows of all ranks, stacked in rank order.
template <class T>
Matrix<T> all_gather(Matrix<T> own) {
    if (ranks::count() == 1) return own;
    const auto all = ranks::all_gather(std::vector(own.values().begin(), own.values().end()));
    return copy_of<T>(
        MatrixView<const T>{all.data(), std::ssize(all) / own.columns(), own.columns()});
}

}  // namespace latent
