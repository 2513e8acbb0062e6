#include "gmm/merge/valleys.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "gmm/merge/ties.hpp"
#include "gmm/score/scorer.hpp"
#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

constexpr double min_membership = 1e-3;  // a smaller responsibility changes no count that matters
constexpr Index valley_bins = 12;        // between two means: a third of a deviation if they touch
constexpr Index min_valley_bins = 2;     // a narrower interval is mostly noise
constexpr double peak_reach = 0.75;      // deviations: half the rows, at nearly the peak's density
constexpr double min_peak_reach = 1e-3;  // of the distance between the means; for identical rows
constexpr double min_distance = 1e-6;    // on the discriminant; less is rounding
constexpr double min_valley_height = 1e-9;  // keeps logarithms finite
constexpr double max_valley_height = 2;     // more says only that there are few rows
// No valley next to fewer rows is significant, so a confidence bound would let them bridge any.
constexpr double min_tested_rows = 5;

/// The rows of a component, each with its weight times its responsibility.
struct ComponentRows {
    std::vector<Index> rows;
    std::vector<double> masses;
};

/// The same rows on a line.
struct ProjectedRows {
    ProjectedRows(const ComponentRows& component, const auto& position_of)
        : masses(component.masses) {
        positions.reserve(masses.size());
        for (const Index row : component.rows) positions.push_back(position_of(row));
        const double total = as_eigen(masses).sum();
        mean = as_eigen(masses).dot(as_eigen(positions)) / total;
        const auto squares = (as_eigen(positions).array() - mean).square().matrix();
        deviation = std::sqrt(as_eigen(masses).dot(squares) / total);
    }

    double mass_near(double centre, double reach) const {
        double mass = 0;
        for (Index i = 0; i < std::ssize(masses); ++i)
            mass += std::abs(positions[i] - centre) < reach ? masses[i] : 0;
        return mass;
    }

    void add_to_histogram(double start, double bin_width, std::span<double> bins) const {
        for (Index i = 0; i < std::ssize(masses); ++i) {
            const double bin = (positions[i] - start) / bin_width;
            if (bin >= 0 && bin < static_cast<double>(bins.size()))
                bins[static_cast<Index>(bin)] += masses[i];
        }
    }

    std::span<const double> masses;
    std::vector<double> positions;
    double mean;
    double deviation;
};

/// See Valleys::heights. The bound lies `standard_errors` above the count.
double valley_height(const ProjectedRows& a, const ProjectedRows& b, double standard_errors) {
    if (a.masses.empty() || b.masses.empty()) return min_valley_height;
    // Two Gaussians so close have one mode, whatever their weights (Behboodian 1970).
    const double distance = b.mean - a.mean;
    if (distance <= std::max(2 * std::min(a.deviation, b.deviation), min_distance))
        return max_valley_height;

    const double bin_width = distance / valley_bins;
    const auto rows_per_bin = [&](const ProjectedRows& peak) {
        const double reach = peak_reach * peak.deviation + min_peak_reach * distance;
        return (a.mass_near(peak.mean, reach) + b.mass_near(peak.mean, reach)) * bin_width /
               (2 * reach);
    };
    const double at_a = rows_per_bin(a);
    const double at_b = rows_per_bin(b);
    std::array<double, valley_bins> observed{};
    a.add_to_histogram(a.mean, bin_width, observed);
    b.add_to_histogram(a.mean, bin_width, observed);
    std::array<double, valley_bins> interpolated{};
    for (Index bin = 0; bin < valley_bins; ++bin) {
        const double along = (static_cast<double>(bin) + 0.5) / valley_bins;
        interpolated[bin] = std::pow(at_a, 1 - along) * std::pow(at_b, along);
    }

    double height = max_valley_height;
    for (Index first = 0; first < valley_bins; ++first) {
        double count = 0;
        double expected = 0;
        for (Index last = first; last < valley_bins; ++last) {
            count += observed[last];
            expected += interpolated[last];
            if (last - first + 1 < min_valley_bins) continue;
            // The square root of a Poisson count has a standard error of ½.
            const double root = std::sqrt(count + 0.5) + standard_errors / 2;
            height = std::min(height, root * root / expected);
        }
    }
    return std::max(height, min_valley_height);
}

/// Stands in for an overlap that underflows. It is far less than a row, and its steep fall lets the
/// nearest pair of components stand for two clusters.
double least_overlap(const ProjectedRows& a, const ProjectedRows& b) {
    constexpr double smallest = 1e-300;
    if (a.masses.empty() || b.masses.empty()) return smallest;
    // On the discriminant, the means differ by their squared Mahalanobis distance.
    return std::max(min_membership / std::pow(1 + std::abs(b.mean - a.mean), 4), smallest);
}

/// Σ⁻¹ times each row of `vectors`, with the components' pooled covariance Σ.
Matrix<double> times_pooled_precision(const Mixture& mixture, Matrix<double> vectors) {
    Mixture pooled(mixture.model, 1, mixture.dimensions());
    as_eigen(pooled.covariances) = as_eigen(mixture.weights) * as_eigen(mixture.covariances);
    if (!mixture.has_matrices()) {
        as_eigen(vectors).array().rowwise() /= as_eigen(pooled.covariances.row(0)).array();
        return vectors;
    }
    const Matrix<double> whitening = pooled.whitening(0);
    return product(product(vectors, whitening, Transpose::right), whitening);
}

/// Each component's log density, had all the pooled covariance, up to terms in the component alone
/// or the row alone. The difference of two is their linear discriminant.  [K×N]
Matrix<double> discriminant_scores(const Mixture& mixture, Matrix<double> rows) {
    const Index dimensions = mixture.dimensions();
    Matrix<double> scores(mixture.components(), rows.rows());
    if (dimensions > 0) {
        const auto points = rows.view().column_range(0, dimensions);
        const auto centre = mean_row(mixture.means, mixture.weights);  // avoids cancellation
        Matrix<double> means = mixture.means;
        as_eigen(means).rowwise() -= as_eigen(centre);
        as_eigen(points).rowwise() -= as_eigen(centre);
        scores = product(times_pooled_precision(mixture, means), points, Transpose::right);
    }
    const Categories& categories = mixture.categories;
    if (categories.empty()) return scores;
    parallel_for(mixture.components(), [&](Index k) {
        const Eigen::RowVectorXd logs = as_eigen(categories.probabilities.row(k)).array().log();
        for (Index i = 0; i < rows.rows(); ++i) {
            for (Index c = 0; c < categories.columns(); ++c) {
                const Index level = categories.position(c, rows(i, dimensions + c));
                if (level >= 0) scores(k, i) += logs[level];
            }
        }
    });
    return scores;
}

/// The categorical column in which two components differ most, by the Hellinger distance.
Index most_different_column(const Categories& categories, Index a, Index b) {
    return std::ranges::min(first_indices(categories.columns()), {}, [&](Index c) {
        return as_eigen(categories.of(a, c))
            .cwiseProduct(as_eigen(categories.of(b, c)))
            .cwiseSqrt()
            .sum();
    });
}

/// A row's position on the discriminant of two components. Any one flag parts the rows without
/// making clusters of them, so the categorical column that says most is left out.
class Discriminant {
public:
    Discriminant(const Categories& categories, const Matrix<double>& codes,
                 const Matrix<double>& scores, Index a, Index b)
        : from_(scores.row(a)), to_(scores.row(b)), codes_(codes) {
        if (categories.empty()) return;
        column_ = most_different_column(categories, a, b);
        log_ratios_.resize(categories.levels[column_]);
        as_eigen(log_ratios_) = (as_eigen(categories.of(b, column_)).array() /
                                 as_eigen(categories.of(a, column_)).array())
                                    .log();
    }

    double operator()(Index row) const {
        const double position = to_[row] - from_[row];
        if (log_ratios_.empty()) return position;
        return position - log_ratios_[static_cast<Index>(codes_(row, column_))];
    }

private:
    std::span<const double> from_;
    std::span<const double> to_;
    const Matrix<double>& codes_;  // none is missing
    Index column_ = 0;
    std::vector<double> log_ratios_;  // of that column's levels
};

}  // namespace

Valleys measure_valleys(const Subsample& sample, const Mixture& mixture) {
    const Index count = mixture.components();
    Matrix<double> rows = sample.problem.data.rows->all().to_matrix();
    Random random(0, "valleys");
    draw_missing_values(mixture, rows, random);
    const Scores scored = Scorer(mixture)(Array::of(rows.view()));
    const Matrix<double>& responsibilities = scored.probabilities;
    jitter(sample.problem, rows, random);  // only now, as a component may lie on one tied value
    const auto codes = copy_of<double>(
        rows.view().column_range(mixture.dimensions(), mixture.categories.columns()));
    const Matrix<double> scores = discriminant_scores(mixture, std::move(rows));

    Valleys valleys{
        {count, count, max_valley_height}, {count, count}, std::vector<double>(count), {}};
    std::vector<ComponentRows> components(count);
    for (Index i = 0; i < sample.size(); ++i) {
        // Only the rows that were drawn are evidence, and copies of a row add none.
        const double weight = sample.weights[i] * sample.fraction / sample.problem.copies;
        for (Index k = 0; weight > 0 && k < count; ++k) {
            const double responsibility = responsibilities(i, k);
            if (responsibility < min_membership) continue;
            components[k].rows.push_back(i);
            components[k].masses.push_back(weight * responsibility);
            valleys.sizes[k] += std::max(weight, 1.0) * responsibility;
            add_scaled(valleys.overlaps.row(k), weight * responsibility, responsibilities.row(i));
        }
    }
    for (const auto& [members, masses] : components) {
        const double total = dot(masses, take(scored.gaussian_part, members));
        valleys.log_densities.push_back(members.empty() ? std::ranges::min(scored.gaussian_part)
                                                        : total / as_eigen(masses).sum());
    }

    // About the largest error that chance gives to any pair. A lone pair gets the plain estimate.
    const Index pairs = std::max<Index>(count * (count - 1) / 2, 1);
    const double standard_errors = std::sqrt(2 * std::log(static_cast<double>(pairs)));
    parallel_for(count, [&](Index j) {
        for (Index i = 0; i < j; ++i) {
            const Discriminant discriminant(mixture.categories, codes, scores, i, j);
            const ProjectedRows a(components[i], discriminant);
            const ProjectedRows b(components[j], discriminant);
            const bool tested = std::min(valleys.sizes[i], valleys.sizes[j]) >= min_tested_rows;
            valleys.heights(i, j) = valleys.heights(j, i) =
                valley_height(a, b, tested ? standard_errors : 0);
            valleys.overlaps(i, j) = valleys.overlaps(j, i) =
                std::max({valleys.overlaps(i, j), valleys.overlaps(j, i), least_overlap(a, b)});
        }
    });
    return valleys;
}

}  // namespace latent::gmm
