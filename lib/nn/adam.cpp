#include "nn/adam.hpp"

#include <cmath>

#include "base/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/adam.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::nn::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

constexpr double first_decay = Adam::first_decay;
constexpr double second_decay = Adam::second_decay;

/// m ← β₁·m + (1 − β₁)·g,  v ← β₂·v + (1 − β₂)·g²,  w ← w − rate · m / √(v + ε²)
/// The root is the processor's estimate, good to three digits: more than a step size needs.
void adam_kernel(const MatrixView<const float> gradient, float clip, float rate, float epsilon,
                 Index stride, float* weights, float* first, float* second) {
    const auto first_gain = splat(static_cast<float>((1 - first_decay) * clip));
    const auto second_gain = splat(static_cast<float>((1 - second_decay) * clip * clip));
    for (Index row = 0; row < gradient.rows; ++row) {
        for_each_vector<float>(gradient.columns, [&](Index column, Index count) HWY_ATTR {
            const Index at = row * stride + column;
            const auto g = load(&gradient(row, column), count);
            const auto m = hn::MulAdd(g, first_gain, load(first + at) * splat<float>(first_decay));
            const auto v =
                hn::MulAdd(g * second_gain, g, load(second + at) * splat<float>(second_decay));
            const auto pace =
                splat(rate) * hn::ApproximateReciprocalSqrt(v + splat(epsilon * epsilon));
            store(m, first + at);
            store(v, second + at);
            store(hn::NegMulAdd(m, pace, load(weights + at)), weights + at);
        });
    }
}

}  // namespace
}  // namespace latent::nn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::nn {
namespace {

HWY_EXPORT(adam_kernel);

constexpr double clip_factor = 5;
/// Keeps a weight and its moments out of the same cache set.
constexpr Index stagger = 21 * Index{16};

}  // namespace

Adam::Adam(const Parameters& parameters)
    : size_(std::ssize(parameters.values())), moments_(2 * (round_up(size_, 1024) + stagger)) {}

std::span<float> Adam::moment(Index which) {
    return std::span(moments_).subspan(stagger + which * std::ssize(moments_) / 2, size_);
}

bool Adam::step(Parameters& parameters, const Gradient& gradient, double learning_rate,
                double epsilon) {
    const double norm = gradient.vector_norm();
    if (!std::isfinite(norm)) return false;
    if (usual_norm_ == 0) usual_norm_ = norm;
    const double allowed = std::min(norm, clip_factor * usual_norm_);
    usual_norm_ += 0.05 * (allowed - usual_norm_);

    const auto clip = static_cast<float>(allowed < norm ? allowed / norm : 1);
    ++steps_;  // the moments started at zero, and the rate makes up for it
    const auto rate =
        static_cast<float>(learning_rate * std::sqrt(1 - std::pow(second_decay, steps_)) /
                           (1 - std::pow(first_decay, steps_)));

    float* weights = parameters.values().data();
    float* first = moment(0).data();
    float* second = moment(1).data();
    const auto update = [=](const Slot& slot, MatrixView<const float> tile, Index row,
                            Index column) {
        const Index at = slot.offset + row * slot.stride() + column;
        HWY_DYNAMIC_DISPATCH(adam_kernel)
        (tile, clip, rate, static_cast<float>(epsilon), slot.stride(), weights + at, first + at,
         second + at);
    };

    for (const auto& product : gradient.products()) {
        const Slot& slot = product.slot;
        sum_outer_products(product.inputs, product.output_gradients, gradient.precision(),
                           {{parameters[slot], slot.in(moment(0)), slot.in(moment(1))},
                            [&](MatrixView<const float> tile, Index row, Index column) {
                                update(slot, tile, row, column);
                            }});
    }
    for (const Slot& slot : gradient.filled()) {
        parallel_ranges(slot.rows, 1, [&](Index row, Index count) {
            update(slot, slot.in(gradient.buffer()).row_range(row, count), row, 0);
        });
    }
    return true;
}

Record Adam::save() const {
    return {{{"steps", steps_}, {"usual_norm", usual_norm_}}, {{"moments", Array::of(moments_)}}};
}

void Adam::restore(const Record& state) {
    steps_ = state.integer("steps");
    usual_norm_ = state.number("usual_norm");
    std::ranges::copy(state.array("moments", {std::ssize(moments_)}).to_vector<float>(),
                      moments_.begin());
}

}  // namespace latent::nn
#endif
