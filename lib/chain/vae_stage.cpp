#include "chain/vae_stage.hpp"

namespace latent::chain {

void VaeStage::apply(const Array& block, Index first, store::Document& results) const {
    model_.likelihood->check(block, first, schema());
    const auto encoding = vae::encode(model_, block, true);
    results.embedding = rows_of(Array::of(encoding.mean.view()));
    results.embedding_logvar = rows_of(Array::of(encoding.log_variance.view()));
    results.rows.add("elbo", rows_of(Array::of(meet_prior(encoding, results))));
}

Array VaeStage::draw(const Draw& request, store::Document& /*results*/) const {
    Array drawn(Type::float32, {request.count, embedding_width()});
    for (Index i = 0; i < request.count; ++i)
        Random(request.seed, "prior", 0, request.first + i)
            .fill_normal(drawn.matrix<float>().row(i));
    return drawn;
}

Array VaeStage::decode(const Array& codes, const std::optional<Draw>& request) const {
    std::optional<vae::Noise> noise;
    if (request && request->noise) noise = {request->seed, noise_purpose_, request->first};
    return Array::of(vae::decode(model_, codes, noise).view());
}

std::vector<double> VaeStage::meet_prior(const vae::Encoding& encoding,
                                         store::Document& /*results*/) const {
    std::vector<double> elbo(encoding.mean.rows());
    for (Index i = 0; i < std::ssize(elbo); ++i) elbo[i] = encoding.elbo(i);
    return elbo;
}

std::unique_ptr<Stage> load_vae_stage(const Record& record) {
    return std::make_unique<VaeStage>(record);
}

}  // namespace latent::chain
