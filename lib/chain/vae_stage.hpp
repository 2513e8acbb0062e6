#pragma once

#include "chain/stage.hpp"
#include "vae/inference.hpp"

namespace latent::chain {

/// A VAE with the standard prior. Its first categorical variable, if any, makes its clusters. The
/// stages with other priors derive from it.
class VaeStage : public Stage {
public:
    explicit VaeStage(const Record& record)
        : model_(vae::Model::load(record)), noise_purpose_(record.checksum()) {}

    const Schema& schema() const override { return model_.schema; }
    Index embedding_width() const override { return model_.posterior.units(); }

    Index clusters() const override;
    density::Layout layout() const override { return model_.posterior.layout(); }
    gmm::Mixture prior() const override { return gmm::Mixture::standard(embedding_width()); }

    std::vector<double> apply(const Array& block, const Query& query,
                              store::Document& results) const override;
    Array draw(const Draw& request, store::Document& results) const override;
    Array codes(const store::Document& results) const override { return results.embedding->all(); }
    Array decode(const Array& codes, const std::optional<Draw>& request) const override;

private:
    /// Gives each row's ELBO, and sets whatever else the prior says about it.
    virtual std::vector<double> meet_prior(const vae::Encoding& encoding,
                                           store::Document& results) const;

    vae::Model model_;
    std::string noise_purpose_;  // differs between the stages of a model
};

}  // namespace latent::chain
