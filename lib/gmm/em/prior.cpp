#include "gmm/em/prior.hpp"

#include <cmath>
#include <numeric>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"

namespace latent::gmm {
namespace {

/// Below this ratio to the pooled variances a component is on another scale, and
/// Prior::covariance_share would hide it.
constexpr double tight_variance_ratio = 0.1;

/// The mean ratio of component k's variances to those of `pooled`, a row of covariances.
double variance_ratio(const Mixture& mixture, Index k, std::span<const double> pooled) {
    double total = 0;
    for (Index d = 0; d < mixture.dimensions(); ++d) {
        const double reference = pooled[mixture.diagonal(d)];
        total += reference > 0 ? mixture.variance(k, d) / reference : 1;
    }
    return total / static_cast<double>(std::max<Index>(mixture.dimensions(), 1));
}

/// The parameters of the categorical columns that cost BIC more than they gain, and so count as if
/// the components shared them.
double shared_parameters(const Mixture& mixture, const Matrix<double>& counts, double rows) {
    const Categories& categories = mixture.categories;
    if (categories.empty()) return 0;
    const auto overall = mean_row(categories.probabilities, mixture.weights);
    double shared = 0;
    for (Index c = 0; c < categories.columns(); ++c) {
        double gain = 0;
        for (Index k = 0; k < mixture.components(); ++k) {
            for (Index level = categories.offsets[c]; const double p : categories.of(k, c)) {
                gain += counts(k, level) * std::log(p / overall[level]);
                ++level;
            }
        }
        const auto own =
            static_cast<double>((mixture.components() - 1) * (categories.levels[c] - 1));
        shared += std::fdim(own, 2 * std::max(gain, 0.0) / std::log(rows));
    }
    return shared;
}

}  // namespace

void Prior::shrink(Mixture& estimates) const {
    const double total = std::reduce(estimates.weights.begin(), estimates.weights.end());
    auto pooled = mean_row(estimates.covariances, estimates.weights);
    for (Index i = 0; estimates.has_matrices() && i < std::ssize(pooled); ++i) {
        if (i % (estimates.dimensions() + 1) != 0) pooled[i] *= total / (total + diagonal_rows);
    }
    Categories overall(estimates.categories.levels, 1);
    as_eigen(overall.probabilities) = as_eigen(estimates.categories.probabilities).colwise().sum();
    overall.normalise();

    for (Index k = 0; k < estimates.components(); ++k) {
        const double mass = estimates.weights[k];
        if (mass == 0) continue;
        auto covariance = as_eigen(estimates.covariances.row(k));
        const double share =
            covariance_share *
            std::min(variance_ratio(estimates, k, pooled) / tight_variance_ratio, 1.0);
        const double rows =
            std::max(covariance_rows, share * total / static_cast<double>(estimates.components()));
        covariance += rows / (mass + rows) * (as_eigen(pooled) - covariance);
        for (Index d = 0; d < std::ssize(added_variance); ++d)
            estimates.variance(k, d) += added_variance[d];
        for (Index c = 0; c < overall.columns(); ++c)
            add_scaled(estimates.categories.of(k, c),
                       category_rows + level_rows * static_cast<double>(overall.levels[c]),
                       overall.of(0, c));
        estimates.weights[k] += weight_rows;
    }
}

double Prior::effective_parameters(const Mixture& mixture, const Matrix<double>& counts,
                                   double rows) const {
    const Covariance shared =
        parse_choice<Covariance>(replace_all(name_of(mixture.model), "V", "E")).value();
    const auto least =
        static_cast<double>(free_parameters(shared, mixture.components(), mixture.dimensions(),
                                            mixture.noise.has_value(), mixture.categories.levels));
    const auto components = static_cast<double>(mixture.components());
    const double pseudo_rows = std::max(covariance_rows, covariance_share * rows / components);
    double own_share = 0;
    for (const double weight : mixture.weights)
        own_share += weight * rows / (weight * rows + pseudo_rows);
    return std::lerp(least, static_cast<double>(mixture.free_parameters()),
                     own_share / components) -
           shared_parameters(mixture, counts, rows);
}

}  // namespace latent::gmm
