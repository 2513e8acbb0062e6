// The kernel of an Epilogue. The guard toggles, as each instruction set includes this again.
#if defined(LATENT_EPILOGUE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LATENT_EPILOGUE_INL
#undef LATENT_EPILOGUE_INL
#else
#define LATENT_EPILOGUE_INL
#endif

#include "math/product/epilogue.hpp"
#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::simd::HWY_NAMESPACE {

/// The epilogue of the part of the product that starts at (row, column).
HWY_INLINE Epilogue offset_by(Epilogue epilogue, Index row, Index column) {
    if (!epilogue.bias.empty()) epilogue.bias = epilogue.bias.subspan(column);
    if (epilogue.relu_mask.data) epilogue.relu_mask.data = &epilogue.relu_mask(row, column);
    return epilogue;
}

/// out = epilogue(sums), or epilogue(out + sums).
HWY_INLINE void store_with_epilogue(const MatrixView<const float> sums, const MatrixView<float> out,
                                    bool add, const Epilogue epilogue) {
    const auto zero = splat(0.F);
    for (Index i = 0; i < sums.rows; ++i) {
        for_each_vector<float>(sums.columns, [&](Index j, Index count) HWY_ATTR {
            auto value = load(&sums(i, j), count);
            if (add) value += load(&out(i, j), count);
            if (!epilogue.bias.empty()) value += load(&epilogue.bias[j], count);
            if (epilogue.relu) value = hn::IfThenZeroElse(value < zero, value);  // keeps NaN
            if (epilogue.relu_mask.data)
                value = hn::IfThenElseZero(load(&epilogue.relu_mask(i, j), count) > zero, value);
            store(value, &out(i, j), count);
        });
    }
}

}  // namespace latent::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
