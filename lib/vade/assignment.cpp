#include "vade/assignment.hpp"

#include "density/mixture_prior.hpp"
#include "math/eigen.hpp"

namespace latent::vade {

Assignment assign(const vae::Encoded& codes, const gmm::Mixture& mixture) {
    constexpr double min_weight = 1e-15;  // keeps its logarithm finite
    Matrix<float> table(codes.mean.rows(), mixture.components());
    Assignment result{{}, std::vector<double>(table.columns())};
    result.kl =
        density::MixturePrior(mixture).responsibilities({codes.mean, codes.log_variance}, table);
    for (Index i = 0; i < table.rows(); ++i) {
        const auto row = table.row(i);
        result.labels.add(std::ranges::max_element(row) - row.begin(), row);
    }
    auto weights = as_eigen(result.weights);
    weights = as_eigen(table).cast<double>().colwise().sum();
    weights = (weights / weights.sum()).cwiseMax(min_weight);
    return result;
}

}  // namespace latent::vade
