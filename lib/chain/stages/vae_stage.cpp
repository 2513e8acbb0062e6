#include "chain/stages/vae_stage.hpp"

namespace latent::chain {

std::vector<double> VaeStage::apply(const Array& block, const Query& query,
                                    store::Document& results) const {
    model_.check(block, query.first);
    const auto encoding = vae::encode(model_, block, true);
    results.embedding = rows_of(Array::of(encoding.mean.view()));
    results.embedding_logvar = rows_of(Array::of(encoding.log_variance.view()));
    auto elbo = meet_prior(encoding, results);
    results.rows.add("elbo", rows_of(Array::of(elbo)));
    return elbo;
}

Array VaeStage::decode(const Array& codes, const std::optional<Draw>& request) const {
    std::optional<vae::Noise> noise;
    if (request && request->noise) noise = {request->seed, noise_purpose_, request->first};
    return Array::of(vae::decode(model_, codes, noise).view());
}

MixtureFit::MixtureFit(const density::MixturePrior& prior, const vae::Encoding& encoding)
    : elbo(encoding.reconstruction), shares(encoding.mean.rows(), prior.mean.rows()) {
    prior.log_joint({encoding.mean, encoding.log_variance}, shares);
    for (Index i = 0; i < shares.rows(); ++i) elbo[i] += density::softmax(shares.row(i));
}

}  // namespace latent::chain
