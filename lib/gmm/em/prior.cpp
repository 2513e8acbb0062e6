#include "gmm/em/prior.hpp"

#include <numeric>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"

namespace latent::gmm {

void Prior::shrink(Mixture& estimates) const {
    const double total = std::reduce(estimates.weights.begin(), estimates.weights.end());
    auto pooled = mean_row(estimates.covariances, estimates.weights);
    for (Index i = 0; estimates.has_matrices() && i < std::ssize(pooled); ++i) {
        if (i % (estimates.dimensions() + 1) != 0) pooled[i] *= total / (total + diagonal_rows);
    }
    Matrix<double>& counts = estimates.categories.probabilities;
    Categories overall(estimates.categories.levels, 1);
    as_eigen(overall.probabilities) = as_eigen(counts).colwise().sum();
    overall.normalise();

    for (Index k = 0; k < estimates.components(); ++k) {
        const double mass = estimates.weights[k];
        if (mass == 0) continue;
        auto covariance = as_eigen(estimates.covariances.row(k));
        covariance += covariance_rows / (mass + covariance_rows) * (as_eigen(pooled) - covariance);
        for (Index d = 0; d < std::ssize(added_variance); ++d)
            estimates.variance(k, d) += added_variance[d];
        add_scaled(counts.row(k), category_rows, overall.probabilities.row(0));
        estimates.weights[k] += weight_rows;
    }
}

double Prior::effective_parameters(const Mixture& mixture, double rows) const {
    const Covariance shared =
        parse_choice<Covariance>(replace_all(name_of(mixture.model), "V", "E")).value();
    const auto least =
        static_cast<double>(free_parameters(shared, mixture.components(), mixture.dimensions(),
                                            mixture.noise.has_value(), mixture.categories.levels));
    double own_share = 0;
    for (const double weight : mixture.weights)
        own_share += weight * rows / (weight * rows + covariance_rows);
    return std::lerp(least, static_cast<double>(mixture.free_parameters()),
                     own_share / static_cast<double>(mixture.components()));
}

}  // namespace latent::gmm
