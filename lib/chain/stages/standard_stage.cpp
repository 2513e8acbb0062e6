#include "chain/stages/vae_stage.hpp"

namespace latent::chain {
namespace {

/// A VAE with the standard prior. Its first categorical variable, if any, makes its clusters.
class StandardStage : public VaeStage {
public:
    using VaeStage::VaeStage;

    Index clusters() const override { return categoricals_.empty() ? 0 : categoricals_[0].choices; }
    gmm::Mixture prior() const override { return gmm::Mixture::standard(embedding_width()); }

    Array sample(const SampleRequest& request, store::Document& results) const override {
        std::vector<std::int32_t> cluster(request.count);
        Array codes(Type::float32, {request.count, embedding_width()});
        for (Index i = 0; i < request.count; ++i) {
            Random random(request.seed, "prior", 0, request.first + i);
            const auto code = codes.matrix<float>().row(i);
            random.fill_normal(code);
            for (const auto& variable : categoricals_) {
                Index category = random.below(variable.choices);
                if (&variable == categoricals_.data()) {
                    category = request.cluster.value_or(category);
                    cluster[i] = static_cast<std::int32_t>(category);
                }
                for (Index k = 0; k < variable.choices; ++k)
                    code[variable.first + k] = k == category ? 1 : 0;
            }
        }
        if (!categoricals_.empty()) results.rows.add("cluster", rows_of(Array::of(cluster)));
        return codes;
    }

    /// A cluster's centre is its one-hot code, with any other categorical at its first category.
    Description describe() const override {
        Description description = VaeStage::describe();
        if (categoricals_.empty()) return description;
        gmm::Mixture centres(gmm::Covariance::diag, clusters(), embedding_width());
        for (Index k = 0; k < clusters(); ++k) {
            centres.weights[k] = 1 / static_cast<double>(clusters());
            for (const auto& variable : categoricals_)
                centres.means(k, variable.first + (&variable == categoricals_.data() ? k : 0)) = 1;
        }
        description.clusters = {.mixture = centres, .over_embedding = true, .gaussian = false};
        return description;
    }

private:
    std::vector<double> score_under_prior(const vae::Encoded& encoding,
                                          store::Document& results) const override {
        if (!categoricals_.empty())
            assign_clusters(encoding.mean.view().column_range(categoricals_[0].first, clusters()),
                            results);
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
