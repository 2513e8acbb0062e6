// The categorical columns of a row. Each code selects a row of a table, so vectors run across
// components; and a missing value selects a last row, which changes nothing.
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

/// Where each code's row of the table starts. Both arrays are used in whole vectors.  [C] → [C]
template <class T>
HWY_INLINE void find_levels(const CategoryTable<T>& table, const T* codes, std::span<int> levels) {
    const hn::Rebind<int, hn::ScalableTag<T>> integers;
    const auto missing = splat(static_cast<T>(table.log_probabilities.rows() - 1));
    const auto stride = hn::Set(integers, static_cast<int>(table.log_probabilities.columns()));
    const T* counts = table.levels.data();
    const T* offsets = table.offsets.data();
    for (Index c = 0; c < std::ssize(levels); c += lanes<T>) {
        const auto code = load(codes + c);
        const auto known = hn::And(code >= splat(T{0}), code < load(counts + c));
        const auto level = hn::IfThenElse(known, code + load(offsets + c), missing);
        if constexpr (sizeof(T) == 4) {
            hn::StoreU(hn::ConvertTo(integers, level) * stride, integers, &levels[c]);
        } else {
            hn::StoreU(hn::DemoteTo(integers, level) * stride, integers, &levels[c]);
        }
    }
}

/// The log probability of a row's levels in a vector of components from `k` on.
template <class T>
HWY_INLINE Vector<T> log_probability(const CategoryTable<T>& table, std::span<const int> levels,
                                     Index k) {
    const T* logs = &table.log_probabilities(0, k);
    const auto at = [&](Index c) HWY_ATTR { return load(logs + levels[c]); };
    auto total = splat(T{0});
    Index c = 0;
    for (; c + 4 <= std::ssize(levels); c += 4)
        total += (at(c) + at(c + 1)) + (at(c + 2) + at(c + 3));
    for (; c < std::ssize(levels); ++c) total += at(c);
    return total;
}

/// Σ r for each level and component.
template <class T>
class LevelCounts {
public:
    explicit LevelCounts(const CategoryTable<T>& table)
        : table_(table),
          counts_(table.log_probabilities.rows(), table.log_probabilities.columns()) {}

    /// `masses` are a row's weighted responsibilities for a vector of components from `k` on.
    HWY_INLINE void add(std::span<const int> levels, Index k, Vector<T> masses) {
        if (levels.empty()) return;
        T* counts = &counts_(0, k);
#pragma GCC unroll 4
        for (const int level : levels) store(load(counts + level) + masses, counts + level);
    }

    void add_to(SufficientStats& stats) const {
        for (Index k = 0; k < stats.counts.rows(); ++k) {
            for (Index l = 0; l < stats.counts.columns(); ++l) {
                stats.counts(k, l) += counts_(l, k);
                stats.log_likelihood += counts_(l, k) * table_.rounding_errors(k, l);
            }
        }
    }

private:
    const CategoryTable<T>& table_;
    Matrix<T> counts_;
};

}  // namespace latent::gmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
