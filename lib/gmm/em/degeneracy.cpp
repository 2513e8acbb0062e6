#include "gmm/em/degeneracy.hpp"

#include "math/linear_algebra.hpp"

namespace latent::gmm {
namespace {

constexpr double spurious_variance_ratio = 1e-3;  // to the pooled covariance, in any direction

/// The dimensions in which a component's own rows must span its covariance.
double own_dimensions(const Mixture& mixture) {
    if (mixture.dimensions() == 0) return 0;
    const CovarianceStructure structure = structure_of(mixture.model);
    const bool own_shape = structure.shape == Sharing::variable;
    if (structure.orientation == Sharing::variable || (own_shape && mixture.has_matrices()))
        return static_cast<double>(mixture.dimensions());
    return own_shape || structure.volume == Sharing::variable ? 1 : 0;
}

}  // namespace

Degeneracy Degeneracy::of(const ConstrainedMixture& fit, const SufficientStats& stats,
                          double copies) {
    const Mixture& mixture = fit.mixture;
    const double own = own_dimensions(mixture);
    const auto parameters =
        static_cast<double>(mixture.free_parameters()) / static_cast<double>(mixture.components());
    const auto pooled = mean_row(mixture.covariances, mixture.weights);
    const double enough_rows = 2 * own + 5;
    Degeneracy result;
    for (Index k = 0; k < mixture.components(); ++k) {
        const double rows = stats.support[k] / copies;
        if (rows >= enough_rows) continue;
        result.small_sample_penalty += stats.mass[k] / std::max(rows, 1.0) * parameters *
                                       (own + 2) / std::max(rows - own - 2, 1.0);
        if (own > 0 &&
            (fit.floor_status[k].raised || !mixture.exceeds(k, spurious_variance_ratio, pooled)))
            result.spurious.push_back(k);
    }
    return result;
}

}  // namespace latent::gmm
