#include "chain/vae_stage.hpp"

#include "chain/clusters.hpp"

namespace latent::chain {

Index VaeStage::clusters() const {
    const auto categoricals = model_.posterior.layout().categoricals();
    return categoricals.empty() ? 0 : categoricals[0].choices;
}

std::vector<double> VaeStage::apply(const Array& block, const Query& query,
                                    store::Document& results) const {
    require_finite(block, query.first, schema());
    model_.likelihood->check(block, query.first, schema());
    const auto encoding = vae::encode(model_, block, true);
    results.embedding = rows_of(Array::of(encoding.mean.view()));
    results.embedding_logvar = rows_of(Array::of(encoding.log_variance.view()));
    auto elbo = meet_prior(encoding, results);
    results.rows.add("elbo", rows_of(Array::of(elbo)));
    return elbo;
}

Array VaeStage::draw(const Draw& request, store::Document& results) const {
    const auto categoricals = model_.posterior.layout().categoricals();
    std::vector<std::int32_t> cluster(request.count);
    Array drawn(Type::float32, {request.count, embedding_width()});
    for (Index i = 0; i < request.count; ++i) {
        Random random(request.seed, "prior", 0, request.first + i);
        const auto code = drawn.matrix<float>().row(i);
        random.fill_normal(code);
        for (const auto& variable : categoricals) {
            Index choice = random.below(variable.choices);
            if (&variable == categoricals.data()) {
                choice = request.cluster.value_or(choice);
                cluster[i] = static_cast<std::int32_t>(choice);
            }
            for (Index k = 0; k < variable.choices; ++k)
                code[variable.first + k] = k == choice ? 1 : 0;
        }
    }
    if (!categoricals.empty()) results.rows.add("cluster", rows_of(Array::of(cluster)));
    return drawn;
}

Array VaeStage::decode(const Array& codes, const std::optional<Draw>& request) const {
    std::optional<vae::Noise> noise;
    if (request && request->noise) noise = {request->seed, noise_purpose_, request->first};
    return Array::of(vae::decode(model_, codes, noise).view());
}

std::vector<double> VaeStage::meet_prior(const vae::Encoding& encoding,
                                         store::Document& results) const {
    const density::Layout& layout = model_.posterior.layout();
    if (const auto categoricals = layout.categoricals(); !categoricals.empty()) {
        const auto chances =
            encoding.mean.view().column_range(categoricals[0].first, categoricals[0].choices);
        assign(Array::of(chances).converted(Type::float64), results);
    }
    std::vector<double> elbo(encoding.mean.rows());
    for (Index i = 0; i < std::ssize(elbo); ++i) elbo[i] = encoding.elbo(layout, i);
    return elbo;
}

std::unique_ptr<Stage> load_vae_stage(const Record& record) {
    return std::make_unique<VaeStage>(record);
}

}  // namespace latent::chain
