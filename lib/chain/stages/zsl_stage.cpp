#include "chain/stages/vae_stage.hpp"
#include "math/softmax.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"
#include "zsl/disclosure.hpp"
#include "zsl/predict_options.hpp"

namespace latent::chain {
namespace {

/// A zero-shot model: a VAE with a Gaussian prior for each class.
class ZslStage : public VaeStage {
public:
    explicit ZslStage(const Record& record)
        : VaeStage(record),
          prior_(zsl::Prior::load(record)),
          options_(zsl::PredictOptions::load(record)),
          candidates_(prior_.candidates(options_.candidates)),
          mixture_(prior_.mixture()),
          marginal_prior_(mixture_) {
        if (options_.top < 1 || options_.top > std::ssize(candidates_))
            throw Error("top does not fit the candidates");
        if (options_.reject) zsl::PredictOptions::check_rejection(prior_);
    }

    Strings classes() const override { return prior_.classes.names; }
    gmm::Mixture prior() const override { return mixture_; }

    Array sample(const SampleRequest& request, store::Document& results) const override {
        store::Document components;
        Array codes = sample_mixture(mixture_, request, components);
        const auto numbers = components.rows.find("cluster")->all().to_vector<Index>();
        results.rows.add("label", rows_of(Array::of(take(prior_.classes.names, numbers))));
        return codes;
    }

    Description describe() const override {
        Description description = VaeStage::describe();
        description.zero_shot = {name_of(options_.candidates), take(classes(), candidates_),
                                 take(classes(), prior_.candidates(zsl::Candidates::seen)),
                                 options_.top, options_.reject ? zsl::rejected_class : ""};
        return description;
    }

    Record redacted(Progress& progress) const override {
        Record stage = VaeStage::redacted(progress);
        zsl::forget_small_classes(stage);
        return stage;
    }

private:
    std::vector<double> score_under_prior(const vae::Encoded& encoding,
                                          store::Document& results) const override {
        const density::DiagonalGaussians posteriors{encoding.mean, encoding.log_variance};
        auto logits = prior_.log_odds(posteriors, candidates_);
        auto accepted = options_.reject ? prior_.fits_any(posteriors, candidates_)
                                        : std::vector(logits.rows(), true);
        for (const Index i : encoding.empty_rows) {
            std::ranges::fill(logits.row(i), 0);
            accepted[i] = !options_.reject;
        }
        predict(std::move(logits), accepted, results);
        return MixturePriorScores(marginal_prior_, encoding).elbo;
    }

    /// Classes are ranked before their probabilities can round to zero; ties go by name.
    void predict(Matrix<float> logits, const std::vector<bool>& accepted,
                 store::Document& results) const {
        Matrix<Index> ranked(options_.top, logits.rows());
        parallel_for(logits.rows(), [&](Index i) {
            auto order = first_indices(logits.columns());
            std::ranges::partial_sort(order, order.begin() + options_.top, {}, [&](Index k) {
                return std::pair(-logits(i, k), candidates_[k]);
            });
            for (Index rank = 0; rank < options_.top; ++rank) ranked(rank, i) = order[rank];
            softmax(logits.row(i));
        });
        for (Index rank = 0; rank < options_.top; ++rank) {
            Strings names(logits.rows(), zsl::rejected_class);
            std::vector<double> confidence(logits.rows());
            for (Index i = 0; i < logits.rows(); ++i) {
                if (!accepted[i]) continue;
                names[i] = prior_.classes.names[candidates_[ranked(rank, i)]];
                confidence[i] = logits(i, ranked(rank, i));
            }
            const auto suffix = rank == 0 ? "" : fmt::format("_{}", rank + 1);
            results.rows.add("prediction" + suffix, rows_of(Array::of(names)));
            results.rows.add("confidence" + suffix, rows_of(Array::of(confidence)));
        }
        results.probabilities = rows_of(Array::of(logits.view()).converted(Type::float64));
    }

    zsl::Prior prior_;
    zsl::PredictOptions options_;
    std::vector<Index> candidates_;
    gmm::Mixture mixture_;
    density::MixturePrior marginal_prior_;
};

}  // namespace

const Kind zsl_kind{"zsl", load_as<ZslStage>};

}  // namespace latent::chain
