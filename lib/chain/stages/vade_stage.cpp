#include "chain/stages/clusters.hpp"
#include "chain/stages/vae_stage.hpp"

namespace latent::chain {
namespace {

/// A VAE whose prior is a mixture.
class VadeStage : public VaeStage {
public:
    explicit VadeStage(const Record& record)
        : VaeStage(record),
          mixture_(density::load_prior(record, VaeStage::embedding_width())),
          prior_(mixture_) {}

    Index clusters() const override { return mixture_.components(); }

    gmm::Mixture prior() const override { return mixture_; }

    Array draw(const Draw& request, store::Document& results) const override {
        return draw_from(mixture_, request, results);
    }

private:
    std::vector<double> meet_prior(const vae::Encoding& encoding,
                                   store::Document& results) const override {
        const MixtureFit fit(prior_, encoding);
        assign(fit.shares, results);
        return fit.elbo;
    }

    gmm::Mixture mixture_;
    density::MixturePrior prior_;
};

}  // namespace

const Kind vade_kind{"vade", load_as<VadeStage>};

}  // namespace latent::chain
