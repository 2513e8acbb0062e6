#include "chain/clusters.hpp"
#include "density/mixture_prior.hpp"
#include "vae/inference.hpp"

namespace latent::chain {
namespace {

class VaeStage : public Stage {
public:
    explicit VaeStage(const Record& record)
        : model_(vae::Model::load(record)), noise_purpose_(record.checksum()) {}

    const Schema& schema() const override { return model_.schema; }
    Index embedding_width() const override { return model_.posterior.units(); }

    void apply(const Array& block, Index first, store::Document& results) const override {
        model_.likelihood->check(block, first, schema());
        const auto encoding = vae::encode(model_, block, true);
        results.embedding = rows_of(Array::of(encoding.mean.view()));
        results.embedding_logvar = rows_of(Array::of(encoding.log_variance.view()));
        results.rows.add("elbo", rows_of(Array::of(meet_prior(encoding, results))));
    }

    Array draw(const Draw& request, store::Document& /*results*/) const override {
        Array drawn(Type::float32, {request.count, embedding_width()});
        for (Index i = 0; i < request.count; ++i) {
            Random(request.seed, "prior", 0, request.first + i)
                .fill_normal(drawn.matrix<float>().row(i));
        }
        return drawn;
    }

    Array codes(const store::Document& results) const override { return results.embedding->all(); }

    Array decode(const Array& codes, const std::optional<Draw>& request) const override {
        std::optional<vae::Noise> noise;
        if (request && request->noise) noise = {request->seed, noise_purpose_, request->first};
        return Array::of(vae::decode(model_, codes, noise).view());
    }

private:
    /// Gives each row's ELBO, and sets whatever else the prior says about it.
    virtual std::vector<double> meet_prior(const vae::Encoding& encoding,
                                           store::Document& /*results*/) const {
        std::vector<double> elbo(encoding.mean.rows());
        for (Index i = 0; i < std::ssize(elbo); ++i) elbo[i] = encoding.elbo(i);
        return elbo;
    }

    vae::Model model_;
    std::string noise_purpose_;  // differs between the stages of a model
};

/// A VAE whose prior is a mixture.
class VadeStage : public VaeStage {
public:
    explicit VadeStage(const Record& record)
        : VaeStage(record),
          mixture_(density::load_prior(record, VaeStage::embedding_width())),
          prior_(mixture_) {}

    Index clusters() const override { return mixture_.components(); }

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

std::unique_ptr<Stage> load_vae_stage(const Record& record) {
    return std::make_unique<VaeStage>(record);
}

std::unique_ptr<Stage> load_vade_stage(const Record& record) {
    return std::make_unique<VadeStage>(record);
}

}  // namespace latent::chain
