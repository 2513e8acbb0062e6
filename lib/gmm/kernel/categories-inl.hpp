// The categorical columns of a row, for both kernels. Each code selects a row of a table, so
// vectors run across components; and a missing value selects a last row, which changes nothing.
#if defined(LATENT_GMM_CATEGORIES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LATENT_GMM_CATEGORIES_INL
#undef LATENT_GMM_CATEGORIES_INL
#else
#define LATENT_GMM_CATEGORIES_INL
#endif

#include "gmm/kernel/density.hpp"
#include "gmm/kernel/sufficient_statistics.hpp"
#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::gmm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// The row of the table for each of the codes.  [C] → [C]
template <class T>
HWY_INLINE void find_levels(const CategoryTable& table, const T* codes, std::span<int> levels) {
    const auto missing = splat(static_cast<double>(table.log_probabilities.rows() - 1));
    const hn::Rebind<int, hn::ScalableTag<double>> integers;
    const auto find = [&](Vector<double> code, Index c) HWY_ATTR {
        const auto known = hn::And(code >= splat(0.0), code < load(&table.levels[c]));
        const auto level = hn::IfThenElse(known, code + load(&table.offsets[c]), missing);
        hn::StoreU(hn::DemoteTo(integers, level), integers, levels.data() + c);
    };
    for (Index c = 0; c < std::ssize(levels); c += lanes<double>) {
        if constexpr (sizeof(T) == 4) {
            const hn::Rebind<float, hn::ScalableTag<double>> narrow;
            find(hn::PromoteTo(tag<double>, hn::LoadU(narrow, codes + c)), c);
        } else {
            find(load(codes + c), c);
        }
    }
}

/// The log probability of a row's levels in a vector of components from `k` on.
HWY_INLINE Vector<double> log_probability(const CategoryTable& table, std::span<const int> levels,
                                          Index k) {
    const auto logs = table.log_probabilities.view();
    const auto at = [&](Index c) HWY_ATTR { return load(&logs(levels[c], k)); };
    auto total = splat(0.0);
    Index c = 0;
    for (; c + 4 <= std::ssize(levels); c += 4)
        total += (at(c) + at(c + 1)) + (at(c + 2) + at(c + 3));
    for (; c < std::ssize(levels); ++c) total += at(c);
    return total;
}

/// Σ r for each level and component.
class LevelCounts {
public:
    explicit LevelCounts(const CategoryTable& table)
        : counts_(table.log_probabilities.rows(), table.log_probabilities.columns()) {}

    /// `masses` are a row's weighted responsibilities for a vector of components from `k` on.
    HWY_INLINE void add(std::span<const int> levels, Index k, Vector<double> masses) {
        const auto counts = counts_.view();
#pragma GCC unroll 4
        for (const int level : levels) store(load(&counts(level, k)) + masses, &counts(level, k));
    }

    void add_to(SufficientStats& stats) const {
        for (Index k = 0; k < stats.counts.rows(); ++k) {
            for (Index l = 0; l < stats.counts.columns(); ++l) stats.counts(k, l) += counts_(l, k);
        }
    }

private:
    Matrix<double> counts_;
};

}  // namespace latent::gmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
