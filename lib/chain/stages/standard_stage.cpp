#include "chain/stages/clusters.hpp"
#include "chain/stages/vae_stage.hpp"

namespace latent::chain {
namespace {

/// A VAE with the standard prior. Its first categorical variable, if any, makes its clusters.
class StandardStage : public VaeStage {
public:
    using VaeStage::VaeStage;

    Index clusters() const override { return categoricals_.empty() ? 0 : categoricals_[0].choices; }

    gmm::Mixture prior() const override { return gmm::Mixture::standard(embedding_width()); }

    Array draw(const Draw& request, store::Document& results) const override {
        std::vector<std::int32_t> cluster(request.count);
        Array drawn(Type::float32, {request.count, embedding_width()});
        for (Index i = 0; i < request.count; ++i) {
            Random random(request.seed, "prior", 0, request.first + i);
            const auto code = drawn.matrix<float>().row(i);
            random.fill_normal(code);
            for (const auto& variable : categoricals_) {
                Index choice = random.below(variable.choices);
                if (&variable == categoricals_.data()) {
                    choice = request.cluster.value_or(choice);
                    cluster[i] = static_cast<std::int32_t>(choice);
                }
                for (Index k = 0; k < variable.choices; ++k)
                    code[variable.first + k] = k == choice ? 1 : 0;
            }
        }
        if (!categoricals_.empty()) results.rows.add("cluster", rows_of(Array::of(cluster)));
        return drawn;
    }

private:
    std::vector<double> meet_prior(const vae::Encoding& encoding,
                                   store::Document& results) const override {
        if (!categoricals_.empty())
            assign(encoding.mean.view().column_range(categoricals_[0].first, clusters()), results);
        const density::LatentSpec latents = latent_spec();
        std::vector<double> elbo(encoding.mean.rows());
        for (Index i = 0; i < std::ssize(elbo); ++i) elbo[i] = encoding.elbo(latents, i);
        return elbo;
    }

    std::vector<density::LatentSpec::Variable> categoricals_ =
        VaeStage::latent_spec().categoricals();
};

}  // namespace

const Kind vae_kind{"vae", load_as<StandardStage>};

}  // namespace latent::chain
