#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <span>

namespace latent {

/// Sorts integers or floating-point numbers without NaN in ascending order, by Highway's vqsort.
template <class T>
void simd_sort(std::span<T> values) {
    static thread_local const hwy::Sorter sort;
    sort(values.data(), values.size(), hwy::SortAscending());
}

}  // namespace latent
