#include "chain/traversal.hpp"

#include <cmath>

#include "math/eigen.hpp"

namespace latent::chain {

Traversal::Traversal(const Stage& stage, std::optional<Index> cluster, Index steps) {
    constexpr double deviations = 3;  // covers 99.7% of a Gaussian prior
    const density::LatentSpec latent_spec = stage.latent_spec();
    gmm::Mixture prior = stage.prior();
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

    Matrix<double> all(0, latent_spec.units());
    Strings names;
    std::vector<double> values;
    for (const auto& variable : latent_spec.variables) {
        for (Index step = 0; step < (variable.choices > 0 ? variable.choices : steps); ++step) {
            all.reshape(all.rows() + 1, latent_spec.units());
            const auto code = all.row(all.rows() - 1);
            std::ranges::copy(centre, code.begin());
            for (Index k = 0; k < variable.choices; ++k)
                code[variable.first + k] = k == step ? 1 : 0;
            if (variable.choices == 0)
                code[variable.first] +=
                    std::sqrt(variance[variable.first]) *
                    std::lerp(-deviations, deviations,
                              static_cast<double>(step) / static_cast<double>(steps - 1));
            names.push_back(variable.name());
            values.push_back(variable.choices > 0 ? static_cast<double>(step)
                                                  : code[variable.first]);
        }
    }
    codes = Array::of(all.view());
    rows.add("latent", rows_of(Array::of(names)));
    rows.add("value", rows_of(Array::of(values)));
}

}  // namespace latent::chain
