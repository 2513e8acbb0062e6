#include "chain/stages/vae_stage.hpp"
#include "math/stats/disclosure.hpp"
#include "table/views.hpp"

namespace latent::chain {
namespace {

/// VaDE: a VAE whose prior is a Gaussian mixture.
class VadeStage : public VaeStage {
public:
    explicit VadeStage(const Record& record)
        : VaeStage(record),
          mixture_(density::load_prior(record, VaeStage::latent_spec().units())),
          prior_(mixture_) {}

    Index clusters() const override { return mixture_.components(); }
    gmm::Mixture prior() const override { return mixture_; }

    Array sample(const SampleRequest& request, store::Document& results) const override {
        return sample_mixture(mixture_, request, results);
    }

    Description describe() const override {
        Description description = VaeStage::describe();
        description.clusters = {.mixture = mixture_, .over_embedding = true};
        if (const Record levels = record_.group("cluster_levels"); !levels.arrays.empty()) {
            const auto clusters = levels.numbers("clusters", {Record::any});
            description.levels = {clusters, levels.numbers("stability", {std::ssize(clusters)}),
                                  levels.numbers("information", {std::ssize(clusters)})};
        }
        return description;
    }

    /// Drops the rows' clusters at other levels, and the clusters of one or two rows, whose means
    /// decode to those rows.
    Record redacted(Progress& progress) const override {
        Record stage = VaeStage::redacted(progress);
        stage.erase("cluster_levels/rows");
        const auto rows = static_cast<double>(stage.integer("training_rows"));
        auto kept = first_indices(clusters());
        std::erase_if(kept, [&](Index k) { return too_few(mixture_.weights[k] * rows); });
        if (std::ssize(kept) == clusters()) return stage;
        if (kept.empty())
            throw Error("no cluster has {}; use more rows or a lower -k",
                        counted(fewest_rows, "row"));
        progress.warn(fmt::format("--model-only leaves out {} of fewer than {}",
                                  counted(clusters() - std::ssize(kept), "cluster"),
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
        assign_clusters(scores.responsibilities, results);
        return scores.elbo;
    }

    gmm::Mixture mixture_;
    density::MixturePrior prior_;
};

}  // namespace

const Kind vade_kind{"vade", load_as<VadeStage>};

}  // namespace latent::chain
