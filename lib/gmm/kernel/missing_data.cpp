// The exact float64 E-step for incomplete rows. With P = Σ⁻¹, M a row's missing columns
// and d = x − μ set to 0 at M, the missing part has conditional mean z = −P_MM⁻¹·(P·d)_M and
// covariance P_MM⁻¹. The density of the observed part is that of the row completed by z, divided by
// the conditional's peak. So a row needs only an M×M factorisation. Each row has its own pattern of
// missing values, so vectors run across components.
#include "gmm/kernel/kernel.hpp"

#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gmm/kernel/missing_data.cpp"
#include <hwy/foreach_target.h>

#include "gmm/kernel/categories-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::gmm::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// One vector's worth of columns of a matrix that has a column per component.
template <class T>
struct Strip {
    HWY_INLINE Vector<double> operator[](Index row) const { return load(data + row * stride); }
    HWY_INLINE void set(Index row, Vector<double> values) const {
        store(values, data + row * stride);
    }
    HWY_INLINE void add(Index row, Vector<double> a, Vector<double> b) const {
        set(row, hn::MulAdd(a, b, (*this)[row]));
    }

    T* data;
    Index stride;
};

HWY_INLINE Strip<double> strip(Matrix<double>& matrix, Index k) {
    return {matrix.rows() > 0 ? &matrix(0, k) : nullptr, matrix.columns()};
}

HWY_INLINE Strip<const double> strip(const Matrix<double>& matrix, Index k) {
    return {matrix.rows() > 0 ? &matrix(0, k) : nullptr, matrix.columns()};
}

/// The posterior over a row's component and missing values. A repeated pattern is factorised once.
class RowPosterior {
public:
    RowPosterior(const MissingDataDensity& of, const Array& block)
        : mixture(of),
          row(block.columns() + lanes<double>),
          differences(width, padded),
          distances(1, padded),
          responsibilities(1, padded),
          rows_(block),
          peaks_(1, padded),
          scratch_(width, padded),
          levels_(of.categories.columns + lanes<double>) {}

    std::span<int> levels() { return std::span(levels_).first(mixture.categories.columns); }

    /// Fills the public members for row `i`.
    void compute(Index i, Index label) {
        rows_.read(i, MatrixView<double>{row.data(), 1, rows_.columns()});
        std::swap(missing, previous_missing_);
        missing.resize(width);
        Index count = 0;
        for (Index j = 0; j < width; ++j) {
            missing[count] = j;
            count += std::isnan(row[j]) ? 1 : 0;
        }
        missing.resize(count);
        const bool new_pattern = i == 0 || missing != previous_missing_;
        if (new_pattern) {
            covariance.reshape(std::max<Index>(mixture.has_matrices ? count * count : 0, 1),
                               padded);
            if (mixture.noise) log_noise_ = mixture.noise->log_density(row);
        }
        for (Index k = 0; k < mixture.components; k += lanes<double>) {
            if (new_pattern) factorise(k);
            complete(k);
        }
        normalise(label, log_noise_ + add_categories());
    }

    const MissingDataDensity& mixture;
    Index width = mixture.means.rows();
    Index padded = mixture.means.columns();
    std::vector<double> row;
    std::vector<Index> missing;
    Matrix<double> covariance;        // conditional, of the missing part  [M²×K]
    Matrix<double> differences;       // of the completed row from the mean  [D×K]
    Matrix<double> distances;         // [1×K]
    Matrix<double> responsibilities;  // [1×K]
    double noise_responsibility = 0;
    double log_likelihood = 0;
    double classification_entropy = 0;

private:
    /// Inverts P_MM by the sweep operator, on its lower triangle.
    void factorise(Index k) {
        auto peak = strip(mixture.constants, k)[0];
        if (!mixture.has_matrices) {
            for (const Index j : missing) peak -= strip(mixture.log_peaks, k)[j];
            return strip(peaks_, k).set(0, peak);
        }
        const Index size = std::ssize(missing);
        const auto matrix = strip(covariance, k);
        const auto column = strip(scratch_, k);
        const auto precision = strip(mixture.precisions, k);
        for (Index a = 0; a < size; ++a) {
            for (Index b = 0; b <= a; ++b)
                matrix.set(a * size + b, precision[missing[a] * width + missing[b]]);
        }
        for (Index p = 0; p < size; ++p) {
            const auto at = [&](Index a) { return a > p ? a * size + p : p * size + a; };
            const auto inverse = splat(1.0) / matrix[at(p)];
            peak += splat(0.5) * hn::Log(tag<double>, splat(2 * std::numbers::pi) * inverse);
            for (Index a = 0; a < size; ++a) column.set(a, matrix[at(a)]);
            for (Index a = 0; a < size; ++a) {
                const auto factor = hn::Neg(column[a] * inverse);
                for (Index b = 0; b <= a; ++b) matrix.add(a * size + b, factor, column[b]);
            }
            for (Index a = 0; a < size; ++a) matrix.set(at(a), column[a] * inverse);
            matrix.set(at(p), hn::Neg(inverse));
        }
        for (Index a = 0; a < size; ++a) {
            for (Index b = 0; b <= a; ++b) {
                const auto entry = hn::Neg(matrix[a * size + b]);
                matrix.set(a * size + b, entry);
                matrix.set(b * size + a, entry);
            }
        }
        strip(peaks_, k).set(0, peak);
    }

    /// Σ a[first + j] · b[j]
    template <class T>
    static HWY_INLINE Vector<double> inner(Strip<T> a, Index first, Strip<double> b, Index count) {
        auto total = splat(0.0);
        for (Index j = 0; j < count; ++j) total = hn::MulAdd(a[first + j], b[j], total);
        return total;
    }

    void complete(Index k) {
        const auto d = strip(differences, k);
        const auto means = strip(mixture.means, k);
        const auto whitening = strip(mixture.whitening, k);
        for (Index j = 0; j < width; ++j) d.set(j, splat(row[j]) - means[j]);
        for (const Index j : missing) d.set(j, splat(0.0));
        const Index size = mixture.has_matrices ? std::ssize(missing) : 0;
        const auto products = strip(scratch_, k);
        for (Index a = 0; a < size; ++a)
            products.set(a, inner(strip(mixture.precisions, k), missing[a] * width, d, width));
        for (Index a = 0; a < size; ++a)
            d.set(missing[a], hn::Neg(inner(strip(covariance, k), a * size, products, size)));
        auto distance = splat(0.0);
        for (Index i = 0; i < width; ++i) {
            const auto y = mixture.has_matrices ? inner(whitening, i * (i + 1) / 2, d, i + 1)
                                                : whitening[i] * d[i];
            distance = hn::MulAdd(y, y, distance);
        }
        const auto largest = splat(std::numeric_limits<double>::max());
        distance = hn::IfThenElse(distance < largest, distance, largest);
        strip(distances, k).set(0, distance);
        strip(responsibilities, k).set(0, hn::MulAdd(distance, splat(-0.5), strip(peaks_, k)[0]));
    }

    /// Adds the log probability of the row's codes to each component's, and returns the noise's.
    double add_categories() {
        const CategoryTable<double>& table = mixture.categories;
        if (table.columns == 0) return 0;
        find_levels(table, &row[width], levels());
        for (Index k = 0; k < mixture.components; k += lanes<double>)
            strip(responsibilities, k).add(0, splat(1.0), log_probability(table, levels(), k));
        double noise = 0;
        for (Index c = 0; mixture.noise && c < table.columns; ++c)
            noise += table.log_probabilities.values()[levels_[c] + mixture.components];
        return noise;
    }

    void normalise(Index label, double log_noise) {
        const auto joint = responsibilities.row(0).first(mixture.components);
        const double noise = label < 0 ? log_noise : -HUGE_VAL;
        const double largest = label < 0 ? std::max(std::ranges::max(joint), noise) : joint[label];
        constexpr double negligible = -40;  // exp of it is lost in rounding beside 1
        const auto relative = [&](double log) {
            return log - largest < negligible ? 0 : std::exp(log - largest);
        };
        double total = noise_responsibility = relative(noise);
        for (Index k = 0; k < mixture.components; ++k)
            total += joint[k] = label < 0 || k == label ? relative(joint[k]) : 0;
        std::ranges::fill(responsibilities.row(0).subspan(mixture.components), 0);
        for (double& value : joint) value /= total;
        noise_responsibility /= total;
        classification_entropy = std::log(total);
        log_likelihood = largest + classification_entropy;
    }

    const Array& rows_;
    std::vector<Index> previous_missing_;
    Matrix<double> peaks_;  // log of π times the greatest density that the observed part can have
    Matrix<double> scratch_;   // a column of the sweep, or (P·d)_M
    std::vector<int> levels_;  // padded, like the row
    double log_noise_ = -HUGE_VAL;
};

void add_incomplete_rows(const MissingDataDensity& mixture, const Array& rows,
                         const RowSupervision& supervision, SufficientStats& stats) {
    RowPosterior posterior(mixture, rows);
    const Index width = posterior.width;
    Matrix<double> all_sums(width, posterior.padded);
    Matrix<double> all_squares(mixture.precisions.rows(), posterior.padded);
    LevelCounts<double> counts(mixture.categories);
    for (Index n = 0; n < rows.rows(); ++n) {
        posterior.compute(n, supervision.label(n));
        const double weight = supervision.weight(n);
        stats.log_likelihood += weight * posterior.log_likelihood;
        stats.classification_entropy += weight * posterior.classification_entropy;
        stats.noise_mass += weight * posterior.noise_responsibility;
        for (Index k = 0; k < mixture.components; ++k) {
            const double r = posterior.responsibilities(0, k);
            stats.support[k] += r;
            stats.mass[k] += weight * r;
            stats.own_mass[k] += weight * r * r;
        }
        const Index size = std::ssize(posterior.missing);
        for (Index k = 0; k < mixture.components; k += lanes<double>) {
            const auto r = strip(posterior.responsibilities, k)[0] * splat(weight);
            if (hn::AllTrue(tag<double>, r == splat(0.0))) continue;
            counts.add(posterior.levels(), k, r);
            const auto d = strip(posterior.differences, k);
            const auto squares = strip(all_squares, k);
            for (Index i = 0; i < width; ++i) {
                const auto rd = r * d[i];
                strip(all_sums, k).add(i, r, d[i]);
                if (!mixture.has_matrices) squares.add(i, rd, d[i]);
                for (Index j = 0; mixture.has_matrices && j <= i; ++j)
                    squares.add(i * width + j, rd, d[j]);
            }
            for (Index a = 0; a < size; ++a) {
                const Index i = posterior.missing[a];
                if (!mixture.has_matrices) squares.add(i, r, strip(mixture.precisions, k)[i]);
                for (Index b = 0; mixture.has_matrices && b <= a; ++b)
                    squares.add(i * width + posterior.missing[b], r,
                                strip(posterior.covariance, k)[a * size + b]);
            }
        }
    }
    for (Index k = 0; k < mixture.components; ++k) {
        for (Index i = 0; i < width; ++i) stats.sums(k, i) += all_sums(i, k);
        for (Index i = 0; i < all_squares.rows(); ++i) stats.squares(k, i) += all_squares(i, k);
    }
    counts.add_to(stats);
}

void score_incomplete_rows(const MissingDataDensity& mixture, const Array& rows,
                           const MissingDataScores& out) {
    RowPosterior posterior(mixture, rows);
    for (Index n = 0; n < rows.rows(); ++n) {
        posterior.compute(n, -1);
        out.log_likelihoods[n] = posterior.log_likelihood;
        for (Index k = 0; k < mixture.components; ++k) {
            out.responsibilities(n, k) = posterior.responsibilities(0, k);
            if (out.distances.data) out.distances(n, k) = posterior.distances(0, k);
        }
        if (!out.completed.data) continue;
        std::copy_n(posterior.row.begin(), posterior.width, out.completed.row(n).begin());
        for (const Index j : posterior.missing) {
            out.completed(n, j) = 0;
            for (Index k = 0; k < mixture.components; ++k)
                out.completed(n, j) += posterior.responsibilities(0, k) *
                                       (mixture.means(j, k) + posterior.differences(j, k));
        }
    }
}

}  // namespace
}  // namespace latent::gmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::gmm {

HWY_EXPORT(add_incomplete_rows);
HWY_EXPORT(score_incomplete_rows);

void add_rows(const MissingDataDensity& mixture, const Array& rows,
              const RowSupervision& supervision, SufficientStats& stats) {
    HWY_DYNAMIC_DISPATCH(add_incomplete_rows)(mixture, rows, supervision, stats);
}

void score_rows(const MissingDataDensity& mixture, const Array& rows,
                const MissingDataScores& out) {
    HWY_DYNAMIC_DISPATCH(score_incomplete_rows)(mixture, rows, out);
}

}  // namespace latent::gmm
#endif
