#include "gmm/em/degeneracy.hpp"

namespace latent::gmm {
namespace {

/// The dimensions in which a component's own rows must span its covariance.
double own_dimensions(const Mixture& mixture) {
    const Form form = form_of(mixture.model);
    const bool own_shape = form.shape == Sharing::variable;
    if (form.orientation == Sharing::variable || (own_shape && mixture.has_matrices()))
        return static_cast<double>(mixture.dimensions());
    return own_shape || form.volume == Sharing::variable ? 1 : 0;
}

}  // namespace

Sparseness::Sparseness(const Update& fit, const Statistics& statistics, double copies) {
    const Mixture& mixture = fit.mixture;
    const double own = own_dimensions(mixture);
    const auto parameters =
        static_cast<double>(mixture.free_parameters()) / static_cast<double>(mixture.components());
    const auto pooled = mixture.pooled();
    for (Index k = 0; k < mixture.components(); ++k) {
        const double rows = statistics.support[k] / copies;
        if (rows >= 2 * own + 5) continue;
        overfit += statistics.mass[k] / std::max(rows, 1.0) * parameters * (own + 2) /
                   std::max(rows - own - 2, 1.0);
        if (own > 0 && (fit.contacts[k].raised || !mixture.exceeds(k, 1e-3, pooled)))
            spikes.push_back(k);
    }
}

}  // namespace latent::gmm
