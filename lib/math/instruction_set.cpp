#include "math/instruction_set.hpp"

#include <cstdlib>

#include "base/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/instruction_set.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace latent::HWY_NAMESPACE {
namespace {

std::int64_t dispatched_target() {
    return HWY_TARGET;
}

}  // namespace
}  // namespace latent::HWY_NAMESPACE

#if HWY_ONCE
namespace latent {

HWY_EXPORT(dispatched_target);

void choose_instruction_set() {
    const char* name = std::getenv("LATENT_INSTRUCTIONS");
    if (!name || *name == 0) return;
    if (lowercase(name) != "avx2")
        throw UsageError("LATENT_INSTRUCTIONS is {}; set it to avx2, or unset it", in_quotes(name));
    hwy::DisableTargets(HWY_AVX2 - 1);  // the better a target, the lower its bit
}

std::string describe_kernels() {
    const char* target = hwy::TargetName(HWY_DYNAMIC_DISPATCH(dispatched_target)());
    return replace_all(target, "AVX3", "AVX-512") +
           (has_bfloat16() ? " kernels with bfloat16" : " kernels");
}

bool has_bfloat16() {
#if HWY_ARCH_X86
    return HWY_DYNAMIC_DISPATCH(dispatched_target)() <= HWY_AVX3 &&
           __builtin_cpu_supports("avx512bf16");
#else
    return false;
#endif
}

}  // namespace latent
#endif
