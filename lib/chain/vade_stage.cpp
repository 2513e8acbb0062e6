#include "chain/clusters.hpp"
#include "chain/vae_stage.hpp"
#include "density/mixture_prior.hpp"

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
        std::vector<double> elbo = encoding.reconstruction;
        Matrix<float> shares(std::ssize(elbo), clusters());
        prior_.log_joint({encoding.mean, encoding.log_variance}, shares);
        for (Index i = 0; i < shares.rows(); ++i) elbo[i] += density::normalise(shares.row(i));
        assign(Array::of(shares.view()).converted(Type::float64), results);
        return elbo;
    }

    gmm::Mixture mixture_;
    density::MixturePrior prior_;
};

}  // namespace

std::unique_ptr<Stage> load_vade_stage(const Record& record) {
    return std::make_unique<VadeStage>(record);
}

}  // namespace latent::chain
