#include "zsl/elbo_changes.hpp"

#include <cmath>

#include "density/mixture_prior.hpp"
#include "vae/inference.hpp"

namespace latent::zsl {

std::vector<double> elbo_changes(const Prior& before, const Record& stage,
                                 const RowSource& new_rows) {
    constexpr Index draws = 1024;
    const ClassStatistics& codes = before.statistics;
    const gmm::Mixture old_mixture = before.mixture();
    Random random(0, "elbo change");
    const Array some = gathered(new_rows, random.subset(new_rows.rows(), draws));
    const auto log_variances = vae::encode(vae::Model::load(stage), some, false).log_variance;

    Matrix<float> mean(draws, codes.units());
    Matrix<float> log_variance(draws, codes.units());
    for (Index i = 0; i < draws; ++i) {
        const Index c = random.weighted(old_mixture.weights);
        for (Index j = 0; j < codes.units(); ++j) {
            const double deviation = std::sqrt(codes.scatter(c, j) / codes.count[c]);
            mean(i, j) = static_cast<float>(codes.mean(c, j) + deviation * random.normal());
            log_variance(i, j) = log_variances(i % some.rows(), j);
        }
    }
    std::vector<double> changes(draws);
    const auto add_negative_kl = [&](const gmm::Mixture& mixture, double sign) {
        Matrix<float> table(draws, mixture.components());
        density::MixturePrior(mixture).log_joint({mean, log_variance}, table);
        for (Index i = 0; i < draws; ++i) changes[i] += sign * density::softmax(table.row(i));
    };
    add_negative_kl(Prior::load(stage).mixture(), 1);
    add_negative_kl(old_mixture, -1);
    return changes;
}

}  // namespace latent::zsl
