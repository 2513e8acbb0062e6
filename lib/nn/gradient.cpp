#include "nn/gradient.hpp"

#include <cmath>

#include "parallel/parallel_for.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/gradient.cpp"
#include <hwy/foreach_target.h>

#include "math/product/epilogue-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::nn::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

void add_column_sums(MatrixView<const float> rows, float* out) {
    for_each_vector<float>(rows.columns, [&](Index column, Index count) HWY_ATTR {
        auto total = splat(0.F);
        for (Index row = 0; row < rows.rows; ++row) total += load(&rows(row, column), count);
        store(total + load(out + column, count), out + column, count);
    });
}

void add_matrix(MatrixView<const float> values, MatrixView<float> out) {
    store_with_epilogue(values, out, true, {});
}

double sum_of_squares(std::span<const float> values) {
    auto total = splat(0.F);
    for_each_vector<float>(std::ssize(values), [&](Index first, Index count) HWY_ATTR {
        const auto value = load(&values[first], count);
        total = hn::MulAdd(value, value, total);
    });
    return sum<float>(total);
}

}  // namespace
}  // namespace latent::nn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::nn {

HWY_EXPORT(add_column_sums);
HWY_EXPORT(add_matrix);
HWY_EXPORT(sum_of_squares);

Gradient::Gradient(const Parameters& parameters, Precision precision)
    : precision_(precision),
      buffer_(parameters.values().size()),
      materialised_(parameters.vectors()),
      vector_count_(materialised_.size()) {}

void Gradient::clear() {
    for (const Slot& slot : materialised_) fill(slot.in(std::span(buffer_)), 0);
    materialised_.resize(vector_count_);
    factored_.clear();
}

void Gradient::add_rows(const Slot& slot, MatrixView<const float> rows) {
    parallel_ranges(rows.columns, 64, [&](Index first, Index count) {
        HWY_DYNAMIC_DISPATCH(add_column_sums)
        (rows.column_range(first, count), &buffer_[slot.offset + first]);
    });
}

void Gradient::add(const Slot& slot, MatrixView<const float> values) {
    HWY_DYNAMIC_DISPATCH(add_matrix)(values, slot.in(std::span(buffer_)));
}

MatrixView<float> Gradient::materialise(const Slot& slot) {
    return materialised_.emplace_back(slot).in(std::span(buffer_));
}

std::span<float> Gradient::flatten() {
    for (const auto& [slot, inputs, output_gradients] : factored_) {
        const auto out = materialise(slot);
        if (inputs.rows > 0) store_outer_products(inputs, output_gradients, precision_, out);
    }
    factored_.clear();
    return buffer_;
}

double Gradient::vector_norm() const {
    double total = 0;
    for (const Slot& slot : std::span(materialised_).first(vector_count_))
        total += HWY_DYNAMIC_DISPATCH(sum_of_squares)(slot.in(buffer()).row(0));
    return std::sqrt(total);
}

}  // namespace latent::nn
#endif
