// The exact E-step for incomplete rows. With P = Σ⁻¹, M a row's missing columns and d = x − μ set
// to 0 at M, the missing part has conditional mean z = −P_MM⁻¹·(P·d)_M and covariance P_MM⁻¹. The
// density of the observed part is that of the row completed by z, divided by the conditional's
// peak. So a row needs only an M×M factorisation. Each row has its own pattern of missing values,
// so here vectors run across components. The means z then stand in the tile while a component
// passes over it.
#if defined(LATENT_GMM_CONDITIONALS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LATENT_GMM_CONDITIONALS_INL
#undef LATENT_GMM_CONDITIONALS_INL
#else
#define LATENT_GMM_CONDITIONALS_INL
#endif

#include <cmath>
#include <limits>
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
    constexpr T min_pivot = std::numeric_limits<T>::epsilon();  // far below the variance floor
    constexpr Index pivots_per_log = 5;                         // their product is within range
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
        : density_(density), group_rows_(group_rows), group_stride_(group_stride) {}

    /// Finds them for a new tile.  [N×D]
    HWY_NOINLINE void compute(MatrixView<const T> rows) {
        find_missing(rows);
        means_.reshape(starts_.back(), padded());
        corrections_.reshape(rows.rows, padded());
        Index entries = 0;
        for (const Index i : incomplete_) entries += stored_entries(i);
        covariances_.reshape(padded() / lanes<T>, (entries + 1) * lanes<T>);
        for (Index k = 0; k < padded(); k += lanes<T>) {
            T* out = &covariances_(k / lanes<T>, 0);
            for (const Index i : incomplete_) {
                density_.has_matrices ? condition_on_row<1>(k, i, &rows(i, 0), out)
                                      : take_marginals(k, i);
                out += stored_entries(i) * lanes<T>;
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

    /// The same for one row that is not transposed.
    HWY_INLINE void impute_row(Index k, Index i, T* row) const {
        for (Index at = starts_[i]; at < starts_[i + 1]; ++at) row[columns_[at]] = means_(at, k);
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

    /// Writes the conditional means over all components.  [K×N] → [N×D]
    void average(MatrixView<const T> responsibilities, MatrixView<double> out) const {
        for (const Index i : incomplete_) {
            for (Index at = starts_[i]; at < starts_[i + 1]; ++at) {
                double mean = 0;
                for (Index k = 0; k < density_.components(); ++k)
                    mean += responsibilities(k, i) * means_(at, k);
                out(i, columns_[at]) = mean;
            }
        }
    }

    /// Sums the conditional covariances, which the statistics of the imputed rows lack.  [K×N], [N]
    HWY_NOINLINE void accumulate(MatrixView<const T> responsibilities, std::span<const T> weights) {
        const bool matrices = density_.has_matrices;
        const Index width = density_.dimensions();
        if (sums_.empty())
            sums_.assign(padded() / lanes<T>, {matrices ? packed(width) : width, lanes<T>});
        masses_.reshape(corrections_.rows(), padded());
        const auto masses = masses_.view();
        for (Index k = 0; k < masses.columns; ++k) {
            const Index from = std::min(k, density_.components() - 1);
            const T cutoff = density_.cutoffs[from];
            for (Index i = 0; i < masses.rows; ++i) {
                const T r = responsibilities(from, i);
                masses(i, k) = (r > cutoff ? r : 0) * weights[i];
            }
        }
        for (Index k = 0; k < padded(); k += lanes<T>) {
            const T* stored = &covariances_(k / lanes<T>, 0);
            const auto sums = sums_[k / lanes<T>].view();
            for (const Index i : incomplete_) {
                const auto mass = load(&masses(i, k));
                const auto missing = missing_in(i);
                const T* next = stored;
                if (matrices && stored_entries(i) == 0)
                    next = reinterpret_cast<const T*>(factorise_large(k, missing));
                stored += stored_entries(i) * lanes<T>;
                for (Index a = 0; a < std::ssize(missing); ++a) {
                    T* row = &sums(matrices ? packed(missing[a]) : missing[a], 0);
                    if (!matrices) store(load(row) + mass, row);
                    for (Index b = 0; matrices && b <= a; ++b, next += lanes<T>) {
                        T* sum = row + missing[b] * lanes<T>;
                        store(hn::NegMulAdd(mass, load(next), load(sum)), sum);
                    }
                }
            }
        }
    }

    void add_to(SufficientStats& stats) const {
        const Index width = density_.dimensions();
        const bool matrices = density_.has_matrices;
        for (Index k = 0; !sums_.empty() && k < density_.components(); ++k) {
            const T* units = Strip(density_, k).units;
            for (Index i = 0; i < width; ++i) {
                for (Index j = matrices ? 0 : i; j <= i; ++j) {
                    const double sum =
                        sums_[k / lanes<T>](matrices ? packed(i, j) : i, k % lanes<T>);
                    stats.squares(k, matrices ? i * width + j : i) +=
                        sum * units[i * stride] * units[j * stride];
                }
            }
        }
    }

private:
    /// Up to so many missing values, a row has code of its own without loops over them.
    static constexpr Index max_unrolled = 6;
    /// With more, a tile's covariances would take too much memory, so they are found again.
    static constexpr Index max_stored = 32;
    static constexpr Index stride = widest_vector<T>;

    /// The lanes of a PrecisionStrip from component `k` on.
    struct Strip {
        HWY_INLINE Strip(const Density<T>& density, Index k)
            : Strip(density.strips[k / stride], k % stride) {}
        HWY_INLINE Strip(const PrecisionStrip<T>& strip, Index lane)
            : centres(&strip.centres(0, lane)),
              units(&strip.units(0, lane)),
              inverse_units(&strip.inverse_units(0, lane)),
              log_widths(&strip.log_widths(0, lane)),
              precisions(strip.precisions.rows() > 0 ? &strip.precisions(0, lane) : nullptr) {}

        const T* centres;
        const T* units;
        const T* inverse_units;
        const T* log_widths;
        const T* precisions;
    };

    Index padded() const {
        return round_up(density_.components(), lanes<T>);
    }

    Index stored_entries(Index row) const {
        const Index size = starts_[row + 1] - starts_[row];
        return density_.has_matrices && size <= max_stored ? packed(size) : 0;
    }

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
    HWY_INLINE void take_marginals(Index k, Index i) {
        const Strip strip(density_, k);
        auto correction = splat(T{0});
        for (Index at = starts_[i]; const Index j : missing_in(i)) {
            store(load(strip.centres + j * stride), &means_(at++, k));
            correction += load(strip.log_widths + j * stride);
        }
        store(correction, &corrections_(i, k));
    }

    /// Writes −P_MM⁻¹ as a packed triangle, and then log det P_MM. It needs `size` vectors more.
    HWY_INLINE void factorise(Index k, const int* missing, Index size, Vector<T>* matrix) const {
        const T* precisions = Strip(density_, k).precisions;
        const Index width = density_.dimensions();
#pragma GCC unroll 6
        for (Index a = 0; a < size; ++a) {
#pragma GCC unroll 6
            for (Index b = 0; b <= a; ++b)
                matrix[packed(a) + b] =
                    load(precisions + (missing[a] * width + missing[b]) * stride);
        }
        matrix[packed(size)] = sweep<T>(size, matrix, matrix + packed(size) + 1);
    }

    /// The same for any size. A pattern that is repeated is factorised once.
    Vector<T>* factorise_large(Index k, std::span<const int> missing) {
        const Index size = std::ssize(missing);
        const bool repeated =
            k == factorised_component_ && std::ranges::equal(missing, factorised_);
        if (!repeated) scratch_.reshape(packed(size) + 1 + size, lanes<T>);
        auto* matrix = reinterpret_cast<Vector<T>*>(&scratch_(0, 0));
        if (repeated) return matrix;
        factorised_component_ = k;
        factorised_.assign(missing.begin(), missing.end());
        factorise(k, missing.data(), size, matrix);
        return matrix;
    }

    /// (P·d)_M for `Size` of a row's missing columns.
    template <Index Size>
    HWY_INLINE void multiply(Index k, const T* row, const int* missing, Vector<T>* out) const {
        const Strip strip(density_, k);
        const Index width = density_.dimensions();
        std::array<Vector<T>, Size> products;
        products.fill(splat(T{0}));
        for (Index j = 0; j < width; ++j) {
            auto d = (splat(row[j]) - load(strip.centres + j * stride)) *
                     load(strip.inverse_units + j * stride);
            d = hn::IfThenZeroElse(hn::IsNaN(d), d);
#pragma GCC unroll 6
            for (Index a = 0; a < Size; ++a)
                products[a] = hn::MulAdd(load(strip.precisions + (missing[a] * width + j) * stride),
                                         d, products[a]);
        }
#pragma GCC unroll 6
        for (Index a = 0; a < Size; ++a) out[a] = products[a];
    }

    /// Picks the code for the row's number of missing values, which is at least `Size`.
    template <Index Size>
    HWY_INLINE void condition_on_row(Index k, Index i, const T* row, T* covariance) {
        const auto missing = missing_in(i);
        const Index size = std::ssize(missing);
        if constexpr (Size <= max_unrolled) {
            if (size > Size) return condition_on_row<Size + 1>(k, i, row, covariance);
            std::array<Vector<T>, packed(Size) + 1 + Size> matrix;
            factorise(k, missing.data(), Size, matrix.data());
            multiply<Size>(k, row, missing.data(), &matrix[packed(Size) + 1]);
            condition(k, i, Size, matrix.data(), covariance);
        } else {
            constexpr Index step = 4;  // the last step overlaps the one before
            Vector<T>* matrix = factorise_large(k, missing);
            for (Index next = 0; next < size; next += step) {
                const Index a = std::min(next, size - step);
                multiply<step>(k, row, &missing[a], matrix + packed(size) + 1 + a);
            }
            condition(k, i, size, matrix, covariance);
        }
    }

    /// `matrix` is from factorise(), with (P·d)_M after it. Unless it is too large, it is copied to
    /// `covariance`.
    HWY_INLINE void condition(Index k, Index i, Index size, const Vector<T>* matrix,
                              T* covariance) {
        const Strip strip(density_, k);
        const int* missing = missing_in(i).data();
        const Vector<T>* products = matrix + packed(size) + 1;
        auto correction = splat(T{-0.5}) * matrix[packed(size)];
        const auto means = means_.view().row_range(starts_[i], size);
#pragma GCC unroll 6
        for (Index a = 0; a < size; ++a) {
            auto shift = splat(T{0});
#pragma GCC unroll 6
            for (Index b = 0; b < size; ++b)
                shift = hn::MulAdd(matrix[packed(a, b)], products[b], shift);
            const Index at = missing[a] * stride;
            store(hn::MulAdd(shift, load(strip.units + at), load(strip.centres + at)),
                  &means(a, k));
            correction += load(strip.log_widths + at);
        }
        store(correction, &corrections_(i, k));
        const Index entries = size <= max_stored ? packed(size) : 0;
#pragma GCC unroll 21
        for (Index n = 0; n < entries; ++n) store(matrix[n], covariance + n * lanes<T>);
    }

    const Density<T>& density_;
    Index group_rows_;
    Index group_stride_;
    /// For each vector of components, Σ r · conditional covariance: a packed triangle, or the
    /// diagonal.
    std::vector<Matrix<T>> sums_;
    // The tile's missing values, row by row:
    std::vector<int> columns_;
    std::vector<Index> places_;  // in the tile
    Matrix<T> means_;            // a column for each component
    std::vector<Index> starts_;  // of each row's, and their end
    /// The rows that have any, in order of how many, so that branches are predictable.
    std::vector<Index> incomplete_;
    Matrix<T> corrections_;  // log √det 2π·(conditional covariance)  [N×K]
    Matrix<T> masses_;       // [N×K]
    Matrix<T> covariances_;  // for each vector of components, minus those of the incomplete rows
    Matrix<T> scratch_;      // the factorisation for these columns and components:
    std::vector<int> factorised_;
    Index factorised_component_ = -1;
};

}  // namespace latent::gmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
