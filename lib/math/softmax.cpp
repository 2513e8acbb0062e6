#include "math/softmax.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/softmax.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// A logit that is this far below the largest gets exactly 0, to keep clear of denormals.
constexpr float underflow = -60;
/// A shorter row is faster without vectors.
constexpr Index shortest_vectorised = 32;

float scalar_softmax(std::span<float> values) {
    const float largest = std::ranges::max(values);
    float total = 0;
    for (float& value : values)
        total += value = value - largest < underflow ? 0 : std::exp(value - largest);
    for (float& value : values) value /= total;
    return largest + std::log(total);
}

float softmax_kernel(std::span<float> values) {
    const Index size = std::ssize(values);
    if (size < shortest_vectorised) return scalar_softmax(values);
    const auto logits = [&](Index j, Index count) HWY_ATTR {
        return hn::IfThenElse(hn::FirstN(tag<float>, count), load(&values[j], count),
                              splat(-HUGE_VALF));
    };
    auto largest = splat(-HUGE_VALF);
    for_each_vector<float>(
        size, [&](Index j, Index count) HWY_ATTR { largest = hn::Max(largest, logits(j, count)); });
    largest = hn::MaxOfLanes(tag<float>, largest);
    auto totals = splat(0.F);
    for_each_vector<float>(size, [&](Index j, Index count) HWY_ATTR {
        const auto shifted = logits(j, count) - largest;
        // Adding 0 · shifted keeps a NaN, which the exponential would clamp.
        const auto power =
            hn::IfThenZeroElse(shifted < splat(underflow),
                               hn::MulAdd(shifted, splat(0.F), exp_of_negative<float>(shifted)));
        store(power, &values[j], count);
        totals += power;
    });
    const auto total = sum<float>(totals);
    for_each_vector<float>(size, [&](Index j, Index count) HWY_ATTR {
        store(load(&values[j], count) * splat(1 / total), &values[j], count);
    });
    return hn::GetLane(largest) + std::log(total);
}

}  // namespace
}  // namespace latent::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent {

HWY_EXPORT(softmax_kernel);

float softmax(std::span<float> values) {
    return HWY_DYNAMIC_DISPATCH(softmax_kernel)(values);
}

}  // namespace latent
#endif
