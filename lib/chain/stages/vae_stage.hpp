#pragma once

#include "chain/stages/stage.hpp"
#include "density/mixture_prior.hpp"
#include "vae/inference.hpp"

namespace latent::chain {

/// A VAE. A class for each prior derives from it, with draw(), meet_prior() and perhaps prior().
class VaeStage : public Stage {
public:
    explicit VaeStage(const Record& record)
        : model_(vae::Model::load(record)), noise_purpose_(identity(record)) {}

    const Schema& schema() const override { return model_.schema; }
    Index embedding_width() const override { return model_.posterior.units(); }
    density::LatentSpec latent_spec() const override { return model_.posterior.latent_spec(); }

    std::vector<double> apply(const Array& block, const Query& query,
                              store::Document& results) const override;
    Array codes(const store::Document& results) const override { return results.embedding->all(); }
    Array decode(const Array& codes, const std::optional<Draw>& request) const override;

private:
    /// Gives each row's ELBO, and sets whatever else the prior says about it.
    virtual std::vector<double> meet_prior(const vae::Encoding& encoding,
                                           store::Document& results) const = 0;

    vae::Model model_;
    std::string noise_purpose_;  // differs between the stages of a model
};

/// What a mixture prior says about rows.
struct MixtureFit {
    MixtureFit(const density::MixturePrior& prior, const vae::Encoding& encoding);

    std::vector<double> elbo;
    Matrix<float> shares;  ///< q(c|x) [N×K]
};

}  // namespace latent::chain
