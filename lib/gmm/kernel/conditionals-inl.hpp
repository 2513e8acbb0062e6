// Lets the kernel for complete rows take incomplete ones, by the formulas of missing_data.cpp. Only
// the conditional distribution of a row's missing values is found with vectors across components.
// Their means then stand in the tile while a component passes over it, with vectors across rows.
#if defined(LATENT_GMM_CONDITIONALS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LATENT_GMM_CONDITIONALS_INL
#undef LATENT_GMM_CONDITIONALS_INL
#else
#define LATENT_GMM_CONDITIONALS_INL
#endif

#include <cmath>
#include <numbers>
#include <numeric>

#include "gmm/kernel/density.hpp"
#include "gmm/kernel/sufficient_statistics.hpp"
#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::gmm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// Where (a, b) lies in a packed lower triangle.
constexpr Index packed(Index a, Index b = 0) {
    return a >= b ? a * (a + 1) / 2 + b : b * (b + 1) / 2 + a;
}

/// Replaces a packed matrix with a unit diagonal by minus its inverse, through the sweep operator.
/// Returns the log determinant. `column` is scratch space.
template <class T>
HWY_INLINE Vector<T> sweep(Index size, Vector<T>* matrix, Vector<T>* column) {
    constexpr T min_pivot = 1e-7;        // rounding; EM goes on in float64 well before it matters
    constexpr Index pivots_per_log = 5;  // their product is within range
    auto log_determinant = splat(T{0});
    auto product = splat(T{1});
#pragma GCC unroll 6
    for (Index p = 0; p < size; ++p) {
        const auto pivot = hn::Max(matrix[packed(p, p)], splat(min_pivot));
        const auto inverse = p == 0 ? splat(T{1}) : splat(T{1}) / pivot;
        product *= pivot;
        if (p > 0 && (p % pivots_per_log == 0 || p + 1 == size)) {
            log_determinant += hn::Log(tag<T>, product);
            product = splat(T{1});
        }
#pragma GCC unroll 6
        for (Index a = 0; a < size; ++a) column[a] = matrix[packed(a, p)];
#pragma GCC unroll 6
        for (Index a = 0; a < size; ++a) {
            const auto factor = column[a] * inverse;
            Vector<T>* row = matrix + packed(a);
#pragma GCC unroll 6
            for (Index b = 0; b <= a; ++b) row[b] = hn::NegMulAdd(factor, column[b], row[b]);
        }
#pragma GCC unroll 6
        for (Index a = 0; a < size; ++a) matrix[packed(a, p)] = column[a] * inverse;
        matrix[packed(p, p)] = hn::Neg(inverse);
    }
    return log_determinant;
}

/// The conditional distributions of the missing values of a tile's rows, in every component.
template <class T>
class Conditionals {
public:
    /// A tile holds each `group_rows` rows transposed, and the groups `group_stride` apart.
    Conditionals(const Density<T>& density, Index group_rows, Index group_stride)
        : density_(density), group_rows_(group_rows), group_stride_(group_stride) {
        for (Index k = 0; k < density.components(); k += lanes<T>) strips_.emplace_back(density, k);
    }

    /// Finds them for a new tile.  [N×D]
    HWY_NOINLINE void compute(MatrixView<const T> rows) {
        find_missing(rows);
        const Index padded = std::ssize(strips_) * lanes<T>;
        means_.reshape(starts_.back(), padded);
        corrections_.reshape(rows.rows, padded);
        Index entries = 0;
        for (const Index i : incomplete_) entries += packed(std::ssize(missing_in(i)));
        if (density_.has_matrices) covariances_.reshape(std::ssize(strips_), entries * lanes<T>);
        for (Index s = 0; s < std::ssize(strips_); ++s) {
            T* out = density_.has_matrices ? covariances_.row(s).data() : nullptr;
            for (const Index i : incomplete_) {
                if (out) {
                    out = condition_on_row<1>(s, i, &rows(i, 0), out);
                } else {
                    take_marginals(s, i);
                }
            }
        }
    }

    /// Puts component k's conditional means in the place of the missing values of these rows.
    HWY_INLINE void impute(Index k, Index first, Index count, T* tile) const {
        const auto means = means_.view();
        const Index end = starts_[std::min(first + count, std::ssize(starts_) - 1)];
#pragma GCC unroll 4
        for (Index at = starts_[first]; at < end; ++at) tile[places_[at]] = means(at, k);
    }

    /// Turns the log densities of the imputed rows into those of their observed parts.  [K×N]
    void marginalise(MatrixView<T> log_densities) const {
        for (const Index i : incomplete_) {
            for (Index k = 0; k < density_.components(); ++k)
                log_densities(k, i) += corrections_(i, k);
            if (!density_.noise) continue;
            for (const Index j : missing_in(i))
                log_densities(density_.components(), i) += density_.noise_log_widths[j];
        }
    }

    /// Sums the conditional covariances, which the statistics of the imputed rows lack.  [K×N], [N]
    void accumulate(MatrixView<const T> responsibilities, std::span<const T> weights) {
        masses_.reshape(corrections_.rows(), corrections_.columns());
        const auto masses = masses_.view();
        for (Index k = 0; k < masses.columns; ++k) {
            const Index from = std::min(k, density_.components() - 1);
            const T cutoff = density_.cutoffs[from];
            for (Index i = 0; i < masses.rows; ++i) {
                const T r = responsibilities(from, i);
                masses(i, k) = (r > cutoff ? r : 0) * weights[i];
            }
        }
        for (Index s = 0; s < std::ssize(strips_); ++s) {
            const T* next = density_.has_matrices ? covariances_.row(s).data() : nullptr;
            const auto sums = strips_[s].sums.view();
            for (const Index i : incomplete_) {
                const auto mass = load(&masses(i, s * lanes<T>));
                const auto missing = missing_in(i);
                for (Index a = 0; a < std::ssize(missing); ++a) {
                    T* row = &sums(next ? packed(missing[a]) : missing[a], 0);
                    if (!next) store(load(row) + mass, row);
                    for (Index b = 0; next && b <= a; ++b, next += lanes<T>) {
                        T* sum = row + missing[b] * lanes<T>;
                        store(hn::MulAdd(mass, load(next), load(sum)), sum);
                    }
                }
            }
        }
    }

    void add_to(SufficientStats& stats) const {
        const Index width = density_.dimensions();
        const bool matrices = density_.has_matrices;
        for (Index k = 0; k < density_.components(); ++k) {
            const Strip& strip = strips_[k / lanes<T>];
            const Index lane = k % lanes<T>;
            for (Index i = 0; i < width; ++i) {
                for (Index j = matrices ? 0 : i; j <= i; ++j)
                    stats.squares(k, matrices ? i * width + j : i) +=
                        static_cast<double>(strip.sums(matrices ? packed(i, j) : i, lane)) *
                        strip.units(i, lane) * strip.units(j, lane);
            }
        }
    }

private:
    /// Up to so many missing values, a row has code of its own without loops over them.
    static constexpr Index max_unrolled = 6;

    /// A vector of components: each matrix has a column per lane. Each of the D columns is measured
    /// in a unit that gives the precision matrix P a unit diagonal.
    struct Strip {
        Strip(const Density<T>& density, Index first)
            : centres(density.dimensions(), lanes<T>),
              units(centres),
              inverse_units(centres),
              log_widths(centres),
              precisions(density.has_matrices ? density.whitening.columns() : 0, lanes<T>),
              sums(density.has_matrices ? packed(centres.rows()) : centres.rows(), lanes<T>) {
            const Index width = density.dimensions();
            Matrix<T> whitening(density.whitening.columns(), lanes<T>);
            for (Index lane = 0; lane < lanes<T>; ++lane) {
                const Index k = std::min(first + lane, density.components() - 1);
                for (Index j = 0; j < width; ++j) centres(j, lane) = density.centres(k, j);
                for (Index j = 0; j < whitening.rows(); ++j)
                    whitening(j, lane) = density.whitening(k, j);
            }
            const auto precision = [&](Index a, Index b) HWY_ATTR {  // of WᵀW, for a ≥ b
                if (!density.has_matrices) return load(&whitening(a, 0)) * load(&whitening(a, 0));
                auto total = splat(T{0});
                for (Index at = a * width; at < width * width; at += width)
                    total =
                        hn::MulAdd(load(&whitening(at + a, 0)), load(&whitening(at + b, 0)), total);
                return total;
            };
            for (Index a = 0; a < width; ++a) {
                const auto inverse = hn::Sqrt(precision(a, a));
                const auto unit = splat(T{1}) / inverse;
                store(inverse, &inverse_units(a, 0));
                store(unit, &units(a, 0));
                store(hn::Log(tag<T>, unit * splat(std::sqrt(2 * std::numbers::pi_v<T>))),
                      &log_widths(a, 0));
                for (Index b = 0; density.has_matrices && b <= a; ++b) {
                    const auto value = precision(a, b) * unit * load(&units(b, 0));
                    store(value, &precisions(a * width + b, 0));
                    store(value, &precisions(b * width + a, 0));
                }
            }
        }

        Matrix<T> centres;
        Matrix<T> units;
        Matrix<T> inverse_units;
        Matrix<T> log_widths;  // log (√2π · unit)
        Matrix<T> precisions;  // D² rows, if there are matrices
        Matrix<T> sums;        // Σ r · conditional covariance: a packed triangle, or the diagonal
    };

    std::span<const int> missing_in(Index row) const {
        return {columns_.data() + starts_[row], columns_.data() + starts_[row + 1]};
    }

    void find_missing(MatrixView<const T> rows) {
        columns_.resize(rows.rows * rows.columns);
        starts_.assign(rows.rows + 1, 0);
        std::vector<Index> ends(rows.columns + 2);  // for a counting sort
        for (Index i = 0, count = 0; i < rows.rows; ++i) {
#pragma GCC unroll 4
            for (Index j = 0; j < rows.columns; ++j) {
                columns_[count] = static_cast<int>(j);
                count += std::isnan(rows(i, j)) ? 1 : 0;
            }
            starts_[i + 1] = count;
            ++ends[count - starts_[i] + 1];
        }
        std::partial_sum(ends.begin(), ends.end(), ends.begin());
        incomplete_.resize(rows.rows);
        for (Index i = 0; i < rows.rows; ++i) incomplete_[ends[std::ssize(missing_in(i))]++] = i;
        incomplete_.erase(incomplete_.begin(), incomplete_.begin() + ends[0]);
        places_.resize(starts_.back());
        for (const Index i : incomplete_) {
            const Index origin = i / group_rows_ * group_stride_ + i % group_rows_;
            for (Index at = starts_[i]; at < starts_[i + 1]; ++at)
                places_[at] = origin + columns_[at] * group_rows_;
        }
    }

    /// Without matrices the observed values say nothing about the missing ones.
    HWY_INLINE void take_marginals(Index s, Index i) {
        const Strip& strip = strips_[s];
        auto correction = splat(T{0});
        for (Index at = starts_[i]; const Index j : missing_in(i)) {
            store(load(&strip.centres(j, 0)), &means_(at++, s * lanes<T>));
            correction += load(&strip.log_widths(j, 0));
        }
        store(correction, &corrections_(i, s * lanes<T>));
    }

    /// Picks the code for the row's number of missing values, which is at least `Size`.
    template <Index Size>
    HWY_INLINE T* condition_on_row(Index s, Index i, const T* row, T* covariance) {
        const Index size = std::ssize(missing_in(i));
        if constexpr (Size <= max_unrolled) {
            if (size > Size) return condition_on_row<Size + 1>(s, i, row, covariance);
            std::array<Vector<T>, packed(Size) + 2 * Size> scratch;
            return condition(s, i, row, Size, scratch.data(), covariance);
        } else {
            scratch_.reshape(packed(size) + 2 * size, lanes<T>);
            return condition(s, i, row, size, reinterpret_cast<Vector<T>*>(&scratch_(0, 0)),
                             covariance);
        }
    }

    /// Writes the packed conditional `covariance`, and returns its end.
    HWY_INLINE T* condition(Index s, Index i, const T* row, Index size, Vector<T>* scratch,
                            T* covariance) {
        const Strip& strip = strips_[s];
        const Index width = density_.dimensions();
        const int* missing = missing_in(i).data();
        const T* precisions = &strip.precisions(0, 0);
        const T* centres = &strip.centres(0, 0);
        const T* inverse_units = &strip.inverse_units(0, 0);
        const auto precision = [&](Index a, Index j) HWY_ATTR {
            return load(precisions + (missing[a] * width + j) * lanes<T>);
        };
        Vector<T>* products = scratch;  // (P·d)_M
        Vector<T>* matrix = scratch + 2 * size;
#pragma GCC unroll 6
        for (Index a = 0; a < size; ++a) {
            products[a] = splat(T{0});
#pragma GCC unroll 6
            for (Index b = 0; b <= a; ++b) matrix[packed(a) + b] = precision(a, missing[b]);
        }
        for (Index j = 0; j < width; ++j) {
            auto d =
                (splat(row[j]) - load(centres + j * lanes<T>)) * load(inverse_units + j * lanes<T>);
            d = hn::IfThenZeroElse(hn::IsNaN(d), d);
#pragma GCC unroll 6
            for (Index a = 0; a < size; ++a)
                products[a] = hn::MulAdd(precision(a, j), d, products[a]);
        }
        auto correction = splat(T{-0.5}) * sweep<T>(size, matrix, scratch + size);
        const auto means = means_.view().row_range(starts_[i], size);
        const T* units = &strip.units(0, 0);
        const T* log_widths = &strip.log_widths(0, 0);
#pragma GCC unroll 6
        for (Index a = 0; a < size; ++a) {
            auto shift = splat(T{0});
#pragma GCC unroll 6
            for (Index b = 0; b < size; ++b)
                shift = hn::MulAdd(matrix[packed(a, b)], products[b], shift);
            const Index at = missing[a] * lanes<T>;
            store(hn::MulAdd(shift, load(units + at), load(centres + at)), &means(a, s * lanes<T>));
            correction += load(log_widths + at);
        }
        store(correction, &corrections_(i, s * lanes<T>));
        const Index entries = packed(size);
#pragma GCC unroll 21
        for (Index n = 0; n < entries; ++n) store(hn::Neg(matrix[n]), covariance + n * lanes<T>);
        return covariance + entries * lanes<T>;
    }

    const Density<T>& density_;
    Index group_rows_;
    Index group_stride_;
    std::vector<Strip> strips_;
    // The tile's missing values, row by row:
    std::vector<int> columns_;
    std::vector<Index> places_;  // in the tile
    Matrix<T> means_;            // a column for each component
    std::vector<Index> starts_;  // of each row's, and their end
    /// The rows that have any, in order of how many, so that branches are predictable.
    std::vector<Index> incomplete_;
    Matrix<T> corrections_;  // log √det 2π·(conditional covariance)  [N×K]
    Matrix<T> masses_;       // [N×K]
    Matrix<T> covariances_;  // for each strip, those of the incomplete rows
    Matrix<T> scratch_;
};

}  // namespace latent::gmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
