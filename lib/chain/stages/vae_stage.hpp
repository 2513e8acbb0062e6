#pragma once

#include "chain/stages/stage.hpp"
#include "density/mixture_prior.hpp"
#include "vae/inference.hpp"

namespace latent::chain {

/// A VAE. A class for each prior derives from it, with sample() and score_under_prior().
class VaeStage : public Stage {
public:
    explicit VaeStage(const Record& record)
        : Stage(record), model_(vae::Model::load(record)), noise_purpose_(identity(record)) {}

    const Schema& schema() const override { return model_.schema(); }
    density::LatentSpec latent_spec() const override { return model_.posterior.latent_spec(); }

    Covariates covariates() const override { return model_.covariates(); }
    void adapt(const Rows& rows, const Annotations& annotations, Progress& progress) override;

    std::vector<double> score(const Array& block, const ScoreRequest& request,
                              store::Document& results) const override;
    Array encode(const store::Document& results) const override { return results.embedding->all(); }
    Array decode(const Array& codes, const Annotations& annotations,
                 const std::optional<SampleRequest>& request) const override;

    Description describe() const override;
    Record redacted(Progress& progress) const override;

private:
    /// Gives each row's ELBO, and sets any cluster or class that the prior gives it.
    virtual std::vector<double> score_under_prior(const vae::Encoded& encoding,
                                                  store::Document& results) const = 0;

    vae::Model model_;
    std::string noise_purpose_;  // differs between the stages of a model
};

/// Sets the probabilities [N×K], and from them each row's cluster and confidence.
void assign_clusters(MatrixView<const float> responsibilities, store::Document& results);

/// Each row's ELBO and q(c|x) under a mixture prior.
struct MixturePriorScores {
    MixturePriorScores(const density::MixturePrior& prior, const vae::Encoded& encoding);

    std::vector<double> elbo;
    Matrix<float> responsibilities;  ///< [N×K]
};

}  // namespace latent::chain
