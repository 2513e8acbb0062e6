#include <cmath>

#include "chain/chain.hpp"
#include "formats/features.hpp"
#include "math/eigen.hpp"

namespace latent::chain {

store::Document Chain::traverse(std::optional<Index> cluster, Index steps) const {
    constexpr double deviations = 3;  // covers 99.7% of a Gaussian prior
    const density::LatentSpec latent_spec = stages_[last_encoder()]->latent_spec();
    gmm::Mixture prior = stages_[last_encoder()]->prior();
    const auto categoricals = latent_spec.categoricals();
    for (Index k = 0; cluster && categoricals.empty() && k < prior.components(); ++k)
        prior.weights[k] = k == *cluster ? 1 : 0;
    std::vector<double> centre(latent_spec.units());
    std::vector<double> variance(latent_spec.units());
    const auto weights = as_eigen(prior.weights);
    as_eigen(centre) = weights * as_eigen(prior.means);
    as_eigen(prior.means).rowwise() -= as_eigen(centre);
    as_eigen(variance) =
        weights * (as_eigen(prior.covariances) + as_eigen(prior.means).cwiseAbs2());
    for (const auto& variable : categoricals)
        centre[variable.first + (&variable == categoricals.data() ? cluster.value_or(0) : 0)] = 1;

    std::vector<double> codes;
    Strings names;
    std::vector<double> values;
    for (const auto& variable : latent_spec.variables) {
        for (Index step = 0; step < (variable.choices > 0 ? variable.choices : steps); ++step) {
            // The variable's units in the new row.
            const auto own =
                codes.insert(codes.end(), centre.begin(), centre.end()) + variable.first;
            const auto at = static_cast<double>(step);
            for (Index k = 0; k < variable.choices; ++k) own[k] = k == step ? 1 : 0;
            if (variable.choices == 0)
                *own += std::sqrt(variance[variable.first]) *
                        std::lerp(-deviations, deviations, at / static_cast<double>(steps - 1));
            names.push_back(variable.name());
            values.push_back(variable.choices > 0 ? at : *own);
        }
    }
    const Shape shape{std::ssize(names), latent_spec.units()};
    const Annotations fixed =
        conditions(shape[0], [](const Covariates& /*covariates*/, Index /*c*/) { return Rows(); });
    store::Document results{
        .data = decode(Array::of(codes).reshaped(shape), last_encoder(), fixed, {})};
    results.rows.add("latent", rows_of(Array::of(names)));
    results.rows.add("value", rows_of(Array::of(values)));
    formats::name_levels(results);
    return results;
}

}  // namespace latent::chain
