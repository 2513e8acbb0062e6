// Rows differ in their gaps, but all components treat a row alike, so vectors run across
// components.
#include "gmm/kernel/missing_data.hpp"

#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gmm/kernel/missing_data.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::gmm::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// Rows of a matrix that has a column for each component, seen from one vector of components.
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
    return {&matrix(0, k), matrix.columns()};
}

HWY_INLINE Strip<const double> strip(const Matrix<double>& matrix, Index k) {
    return {&matrix(0, k), matrix.columns()};
}

/// The E-step for one row after another.
class Expectation {
public:
    Expectation(const MissingDataDensity& of, const Array& block)
        : mixture(of),
          row(width),
          differences(width, padded),
          distances(1, padded),
          shares(1, padded),
          rows_(block),
          peaks_(1, padded),
          pulls_(width, padded) {}

    /// Fills the public members for row `i`.
    void take(Index i, Index pin) {
        rows_.read(i, MatrixView<double>{row.data(), 1, width});
        std::swap(gaps, earlier_gaps_);
        gaps.resize(width);
        Index count = 0;
        for (Index j = 0; j < width; ++j) {
            gaps[count] = j;
            count += std::isnan(row[j]) ? 1 : 0;
        }
        gaps.resize(count);
        const bool fresh = i == 0 || gaps != earlier_gaps_;
        if (fresh) {
            spreads.reshape(std::max<Index>(mixture.has_matrices ? count * count : 0, 1), padded);
            if (mixture.noise) log_noise_ = mixture.noise->log_density(row);
        }
        for (Index k = 0; k < mixture.components; k += lanes<double>) {
            if (fresh) factorise(k);
            complete(k);
        }
        normalise(pin);
    }

    const MissingDataDensity& mixture;
    Index width = mixture.means.rows();
    Index padded = mixture.means.columns();
    std::vector<double> row;
    std::vector<Index> gaps;
    Matrix<double> spreads;      // the conditional covariance of the gaps  [M²×K]
    Matrix<double> differences;  // of the completed row from the mean  [D×K]
    Matrix<double> distances;    // [1×K]
    Matrix<double> shares;       // [1×K]
    double noise_share = 0;
    double log_likelihood = 0;
    double doubt = 0;

private:
    /// Inverts P_MM by the sweep operator, on its lower triangle.
    void factorise(Index k) {
        auto peak = strip(mixture.constants, k)[0];
        if (!mixture.has_matrices) {
            for (const Index j : gaps) peak -= strip(mixture.log_peaks, k)[j];
            return strip(peaks_, k).set(0, peak);
        }
        const Index size = std::ssize(gaps);
        const auto matrix = strip(spreads, k);
        const auto column = strip(pulls_, k);
        const auto precision = strip(mixture.precisions, k);
        for (Index a = 0; a < size; ++a) {
            for (Index b = 0; b <= a; ++b)
                matrix.set(a * size + b, precision[gaps[a] * width + gaps[b]]);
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
        for (const Index j : gaps) d.set(j, splat(0.0));
        const Index size = mixture.has_matrices ? std::ssize(gaps) : 0;
        const auto pulls = strip(pulls_, k);
        for (Index a = 0; a < size; ++a)
            pulls.set(a, inner(strip(mixture.precisions, k), gaps[a] * width, d, width));
        for (Index a = 0; a < size; ++a)
            d.set(gaps[a], hn::Neg(inner(strip(spreads, k), a * size, pulls, size)));
        auto distance = splat(0.0);
        for (Index i = 0; i < width; ++i) {
            const auto y = mixture.has_matrices ? inner(whitening, i * (i + 1) / 2, d, i + 1)
                                                : whitening[i] * d[i];
            distance = hn::MulAdd(y, y, distance);
        }
        const auto farthest = splat(std::numeric_limits<double>::max());
        distance = hn::IfThenElse(distance < farthest, distance, farthest);
        strip(distances, k).set(0, distance);
        strip(shares, k).set(0, hn::MulAdd(distance, splat(-0.5), strip(peaks_, k)[0]));
    }

    void normalise(Index pin) {
        const auto joint = shares.row(0).first(mixture.components);
        const double noise = pin < 0 ? log_noise_ : -HUGE_VAL;
        const double most = pin < 0 ? std::max(std::ranges::max(joint), noise) : joint[pin];
        const auto share = [&](double log) { return log - most < -40 ? 0 : std::exp(log - most); };
        double total = noise_share = share(noise);
        for (Index k = 0; k < mixture.components; ++k)
            total += joint[k] = pin < 0 || k == pin ? share(joint[k]) : 0;
        std::ranges::fill(shares.row(0).subspan(mixture.components), 0);
        for (double& value : joint) value /= total;
        noise_share /= total;
        doubt = std::log(total);
        log_likelihood = most + doubt;
    }

    const Array& rows_;
    std::vector<Index> earlier_gaps_;
    Matrix<double> peaks_;  // log of π times the greatest density that the observed part can have
    Matrix<double> pulls_;  // (P·d)_M
    double log_noise_ = -HUGE_VAL;
};

void add_gappy(const MissingDataDensity& mixture, const Array& rows,
               const RowSupervision& supervision, Statistics& statistics) {
    Expectation now(mixture, rows);
    const Index width = now.width;
    Matrix<double> all_sums(width, now.padded);
    Matrix<double> all_squares(mixture.precisions.rows(), now.padded);
    for (Index n = 0; n < rows.rows(); ++n) {
        now.take(n, supervision.pin(n));
        const double weight = supervision.weight(n);
        statistics.log_likelihood += weight * now.log_likelihood;
        statistics.doubt += weight * now.doubt;
        statistics.noise_mass += weight * now.noise_share;
        for (Index k = 0; k < mixture.components; ++k) {
            statistics.support[k] += now.shares(0, k);
            statistics.mass[k] += weight * now.shares(0, k);
        }
        const Index size = std::ssize(now.gaps);
        for (Index k = 0; k < mixture.components; k += lanes<double>) {
            const auto r = strip(now.shares, k)[0] * splat(weight);
            if (hn::AllTrue(tag<double>, r == splat(0.0))) continue;
            const auto d = strip(now.differences, k);
            const auto squares = strip(all_squares, k);
            for (Index i = 0; i < width; ++i) {
                const auto rd = r * d[i];
                strip(all_sums, k).add(i, r, d[i]);
                if (!mixture.has_matrices) squares.add(i, rd, d[i]);
                for (Index j = 0; mixture.has_matrices && j <= i; ++j)
                    squares.add(i * width + j, rd, d[j]);
            }
            for (Index a = 0; a < size; ++a) {
                const Index i = now.gaps[a];
                if (!mixture.has_matrices) squares.add(i, r, strip(mixture.precisions, k)[i]);
                for (Index b = 0; mixture.has_matrices && b <= a; ++b)
                    squares.add(i * width + now.gaps[b], r, strip(now.spreads, k)[a * size + b]);
            }
        }
    }
    for (Index k = 0; k < mixture.components; ++k) {
        for (Index i = 0; i < width; ++i) statistics.sums(k, i) += all_sums(i, k);
        for (Index i = 0; i < all_squares.rows(); ++i)
            statistics.squares(k, i) += all_squares(i, k);
    }
}

void score_gappy(const MissingDataDensity& mixture, const Array& rows, const GapScores& out) {
    Expectation now(mixture, rows);
    for (Index n = 0; n < rows.rows(); ++n) {
        now.take(n, -1);
        out.log_likelihoods[n] = now.log_likelihood;
        for (Index k = 0; k < mixture.components; ++k) {
            out.responsibilities(n, k) = now.shares(0, k);
            if (out.distances.data) out.distances(n, k) = now.distances(0, k);
        }
        if (!out.completed.data) continue;
        std::ranges::copy(now.row, out.completed.row(n).begin());
        for (const Index j : now.gaps) {
            out.completed(n, j) = 0;
            for (Index k = 0; k < mixture.components; ++k)
                out.completed(n, j) +=
                    now.shares(0, k) * (mixture.means(j, k) + now.differences(j, k));
        }
    }
}

}  // namespace
}  // namespace latent::gmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::gmm {

HWY_EXPORT(add_gappy);
HWY_EXPORT(score_gappy);

void add_rows(const MissingDataDensity& mixture, const Array& rows,
              const RowSupervision& supervision, Statistics& statistics) {
    HWY_DYNAMIC_DISPATCH(add_gappy)(mixture, rows, supervision, statistics);
}

void score_rows(const MissingDataDensity& mixture, const Array& rows, const GapScores& out) {
    HWY_DYNAMIC_DISPATCH(score_gappy)(mixture, rows, out);
}

}  // namespace latent::gmm
#endif
