#include "chain/stages/vae_stage.hpp"
#include "math/stats/disclosure.hpp"

namespace latent::chain {
namespace {

/// A VAE whose prior is a learnt Gaussian mixture. The components shape its density, and are not
/// taken for clusters.
class MixtureStage : public VaeStage {
public:
    explicit MixtureStage(const Record& record)
        : VaeStage(record),
          mixture_(density::load_prior(record, VaeStage::latent_spec().units())),
          prior_(mixture_) {}

    gmm::Mixture prior() const override { return mixture_; }

    Array sample(const SampleRequest& request, store::Document& results) const override {
        store::Document unused;
        return sample_mixture(mixture_, request, clusters() > 0 ? results : unused);
    }

    /// Drops the components of one or two rows, whose means decode to those rows.
    Record redacted(Progress& progress) const override {
        Record stage = VaeStage::redacted(progress);
        const auto rows = static_cast<double>(stage.integer("training_rows"));
        const Index count = mixture_.components();
        const auto kept =
            indices_where(count, [&](Index k) { return !too_few(mixture_.weights[k] * rows); });
        if (std::ssize(kept) == count) return stage;
        const char* noun = clusters() > 0 ? "cluster" : "component";
        if (kept.empty())
            throw Error("no {} has {}; use more rows or a lower -k", noun,
                        counted(fewest_rows, "row"));
        progress.warn(fmt::format("--model-only leaves out {} of fewer than {}",
                                  counted(count - std::ssize(kept), noun),
                                  counted(fewest_rows, "row")));
        gmm::Mixture rest = mixture_.select(kept);
        rest.normalise();
        for (const auto& [name, values] : rest.save().arrays) stage.arrays[name] = values;
        stage.values["components"] = rest.components();
        return stage;
    }

private:
    std::vector<double> score_under_prior(const vae::Encoded& encoding,
                                          store::Document& results) const override {
        const MixturePriorScores scores(prior_, encoding);
        if (clusters() > 0) assign_clusters(scores.responsibilities, results);
        return scores.elbo;
    }

    gmm::Mixture mixture_;
    density::MixturePrior prior_;
};

/// VaDE: each component of the prior is a cluster.
class VadeStage : public MixtureStage {
public:
    using MixtureStage::MixtureStage;

    Index clusters() const override { return clusters_; }

    Description describe() const override {
        Description description = MixtureStage::describe();
        description.clusters = {.mixture = prior(), .over_embedding = true};
        if (const Record levels = record_.group("cluster_levels"); !levels.arrays.empty()) {
            const auto clusters = levels.numbers("clusters", {Record::any});
            description.levels = {clusters, levels.numbers("stability", {std::ssize(clusters)}),
                                  levels.numbers("information", {std::ssize(clusters)})};
        }
        return description;
    }

    /// Also drops the rows' clusters at other levels.
    Record redacted(Progress& progress) const override {
        Record stage = MixtureStage::redacted(progress);
        stage.erase("cluster_levels/rows");
        return stage;
    }

private:
    Index clusters_ = MixtureStage::prior().components();
};

}  // namespace

const Kind vae_mixture_kind{"vae-mixture", load_as<MixtureStage>};
const Kind vade_kind{"vade", load_as<VadeStage>};

}  // namespace latent::chain
