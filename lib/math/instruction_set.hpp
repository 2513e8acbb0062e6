#pragma once

#include "base/text.hpp"

/// The vector instructions and the precision that the kernels use on this processor.
namespace latent {

/// What the factors of a product are rounded to. Sums are float32 either way.
enum class Precision { float32, bfloat16 };

inline Strings names(Precision /*tag*/) {
    return {"float32", "bfloat16"};
}

/// Follows LATENT_INSTRUCTIONS. Call it before any kernel.
void choose_instruction_set();

/// Such as "AVX-512 kernels with bfloat16".
std::string describe_kernels();

/// Whether the kernels multiply bfloat16 natively. If not, products use float32.
bool has_bfloat16();

inline Precision fastest_precision() {
    return has_bfloat16() ? Precision::bfloat16 : Precision::float32;
}

}  // namespace latent
