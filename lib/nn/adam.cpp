#include "nn/adam.hpp"

#include <bit>
#include <cmath>

#include "parallel/parallel_for.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/adam.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::nn::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// m ← β₁·m + (1 − β₁)·g,  v ← β₂·v + (1 − β₂)·g²,  w ← w − rate · m / √(v + ε²)
/// The reciprocal root is the hardware's estimate, good to three digits, which is enough.
template <bool Packed>
HWY_INLINE void apply_update(const Adam::Update update, const MatrixView<const float> gradient,
                             Index offset, Index stride) {
    const auto bits = [](Vector<float> x) HWY_ATTR { return hn::BitCast(tag<std::uint32_t>, x); };
    const auto value = [](Vector<std::uint32_t> x) HWY_ATTR { return hn::BitCast(tag<float>, x); };
    const auto high = splat(0xffff0000U);
    for (Index row = 0; row < gradient.rows; ++row) {
        for_each_vector<float>(gradient.columns, [&](Index column, Index count) HWY_ATTR {
            const Index at = offset + row * stride + column;
            const auto g = load(&gradient(row, column), count);
            auto m = load(update.first + at);
            auto v = Packed ? value(bits(m) & high) : load(update.second + at);
            if (Packed) m = value(hn::ShiftLeft<16>(bits(m)));
            m = hn::MulAdd(g, splat(update.first_gain), m * splat<float>(Adam::first_decay));
            v = hn::MulAdd(g * splat(update.second_gain), g, v * splat<float>(Adam::second_decay));
            const auto step_size = splat(update.rate) *
                                   hn::ApproximateReciprocalSqrt(v + splat(update.squared_epsilon));
            store(hn::NegMulAdd(m, step_size, load(update.weights + at)), update.weights + at);
            if (Packed) {
                m = value(((bits(v) + splat(update.dither)) & high) |
                          hn::ShiftRight<16>(bits(m) + splat(0x8000U)));
            } else {
                store(v, update.second + at);
            }
            store(m, update.first + at);
        });
    }
}

void adam_kernel(const Adam::Update& update, const MatrixView<const float>& gradient, Index offset,
                 Index stride) {
    // Copied field by field: one wide load of the view would stall on the stores that wrote it.
    const MatrixView<const float> tile{gradient.data, gradient.rows, gradient.columns,
                                       gradient.stride};
    update.second ? apply_update<false>(update, tile, offset, stride)
                  : apply_update<true>(update, tile, offset, stride);
}

}  // namespace
}  // namespace latent::nn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::nn {
namespace {

HWY_EXPORT(adam_kernel);

/// A gradient is clipped at this multiple of the moving average of the clipped norms,
constexpr double clip_factor = 5;
/// in which the latest has this weight.
constexpr double norm_smoothing = 0.05;

}  // namespace

Adam::Adam(const Parameters& parameters, Precision precision)
    : size_(std::ssize(parameters.values())),
      packed_(precision == Precision::bfloat16),
      moments_(start(packed_ ? 1 : 2) - stagger) {}

bool Adam::step(Parameters& parameters, const Gradient& gradient, double learning_rate,
                double epsilon) {
    const double norm = gradient.vector_norm();
    if (!std::isfinite(norm)) return false;
    if (mean_norm_ == 0) mean_norm_ = norm;
    const double allowed = std::min(norm, clip_factor * mean_norm_);
    mean_norm_ += norm_smoothing * (allowed - mean_norm_);

    const double clip = allowed < norm ? allowed / norm : 1;
    ++steps_;  // for the bias correction, which is folded into the rate
    const Update update{
        .weights = parameters.values().data(),
        .first = &moments_[start(0)],
        .second = packed_ ? nullptr : &moments_[start(1)],
        .first_gain = static_cast<float>((1 - first_decay) * clip),
        .second_gain = static_cast<float>((1 - second_decay) * clip * clip),
        .rate = static_cast<float>(learning_rate * std::sqrt(1 - std::pow(second_decay, steps_)) /
                                   (1 - std::pow(first_decay, steps_))),
        .squared_epsilon = static_cast<float>(epsilon * epsilon),
        // Multiples of the golden ratio spread most evenly over any run of steps.
        .dither = static_cast<std::uint32_t>(steps_) * 0x9E3779B9U >> 16};
    const auto apply_update = [&](const Slot& slot, const MatrixView<const float>& tile, Index row,
                                  Index column) {
        HWY_DYNAMIC_DISPATCH(adam_kernel)
        (update, tile, slot.offset + row * slot.stride() + column, slot.stride());
    };

    for (const auto& product : gradient.factored()) {
        const Slot& slot = product.slot;
        const auto moment = [&](Index which) {
            return slot.in(std::span(moments_).subspan(start(which)));
        };
        sum_outer_products(
            product.inputs, product.output_gradients, gradient.precision(),
            {{parameters[slot], moment(0), packed_ ? MatrixView<float>() : moment(1)},
             [&](const MatrixView<const float>& tile, Index row, Index column) {
                 apply_update(slot, tile, row, column);
             }});
    }
    for (const Slot& slot : gradient.materialised()) {
        parallel_ranges(slot.rows, 1, [&](Index row, Index count) {
            apply_update(slot, slot.in(gradient.buffer()).row_range(row, count), row, 0);
        });
    }
    return true;
}

// The saved moments are float32 at either precision, since a run may resume at the other.
Record Adam::save() const {
    Array moments(Type::float32, {2, size_});
    const auto out = moments.matrix<float>();
    for (Index i = 0; i < size_; ++i) {
        const auto word = std::bit_cast<std::uint32_t>(moments_[start(0) + i]);
        out(0, i) = std::bit_cast<float>(packed_ ? word << 16 : word);
        out(1, i) = packed_ ? std::bit_cast<float>(word >> 16 << 16) : moments_[start(1) + i];
    }
    return {{{"steps", steps_}, {"mean_norm", mean_norm_}}, {{"moments", moments}}};
}

void Adam::restore(const Record& state) {
    steps_ = state.integer("steps");
    mean_norm_ = state.number("mean_norm");
    const auto moments = state.array("moments", {2, size_}).to_vector<float>();
    const auto half = [&](Index at) { return std::bit_cast<std::uint32_t>(moments[at]) >> 16; };
    for (Index i = 0; i < size_; ++i) {
        moments_[start(0) + i] =
            packed_ ? std::bit_cast<float>(half(size_ + i) << 16 | half(i)) : moments[i];
        if (!packed_) moments_[start(1) + i] = moments[size_ + i];
    }
}

}  // namespace latent::nn
#endif
