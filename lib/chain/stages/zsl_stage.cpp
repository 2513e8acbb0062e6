#include "chain/stages/clusters.hpp"
#include "chain/stages/vae_stage.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"
#include "zsl/predict_options.hpp"

namespace latent::chain {
namespace {

/// A VAE with a prior for each class.
class ZslStage : public VaeStage {
public:
    explicit ZslStage(const Record& record)
        : VaeStage(record),
          prior_(zsl::Prior::load(record)),
          predict_options_(zsl::PredictOptions::load(record)),
          candidates_(prior_.candidates(predict_options_.candidates)),
          mixture_(prior_.mixture()),
          marginal_(mixture_) {
        if (predict_options_.top < 1 || predict_options_.top > std::ssize(candidates_))
            throw Error("top does not fit the candidates");
    }

    Strings classes() const override { return prior_.classes.names; }

    gmm::Mixture prior() const override { return mixture_; }

    Array draw(const Draw& request, store::Document& results) const override {
        store::Document drawn;
        Array codes = draw_from(mixture_, request, drawn);
        const auto numbers = drawn.rows.find("cluster")->all().to_vector<Index>();
        results.rows.add("label", rows_of(Array::of(take(prior_.classes.names, numbers))));
        return codes;
    }

private:
    std::vector<double> meet_prior(const vae::Encoding& encoding,
                                   store::Document& results) const override {
        predict(prior_.log_odds({encoding.mean, encoding.log_variance}, candidates_), results);
        return MixtureFit(marginal_, encoding).elbo;
    }

    /// Classes are ranked before their probabilities can round to zero; ties go by name.
    void predict(Matrix<float> odds, store::Document& results) const {
        Matrix<Index> ranked(predict_options_.top, odds.rows());
        parallel_for(odds.rows(), [&](Index i) {
            auto order = first_indices(odds.columns());
            std::ranges::partial_sort(
                order, order.begin() + predict_options_.top, {},
                [&](Index k) { return std::pair(-odds(i, k), candidates_[k]); });
            for (Index rank = 0; rank < predict_options_.top; ++rank) ranked(rank, i) = order[rank];
            density::softmax(odds.row(i));
        });
        for (Index rank = 0; rank < predict_options_.top; ++rank) {
            std::vector<double> confidence(odds.rows());
            for (Index i = 0; i < odds.rows(); ++i) confidence[i] = odds(i, ranked(rank, i));
            const auto suffix = rank == 0 ? "" : fmt::format("_{}", rank + 1);
            results.rows.add("prediction" + suffix,
                             rows_of(Array::of(
                                 take(prior_.classes.names, take(candidates_, ranked.row(rank))))));
            results.rows.add("confidence" + suffix, rows_of(Array::of(confidence)));
        }
        results.probabilities = rows_of(Array::of(odds.view()).converted(Type::float64));
    }

    zsl::Prior prior_;
    zsl::PredictOptions predict_options_;
    std::vector<Index> candidates_;
    gmm::Mixture mixture_;
    density::MixturePrior marginal_;
};

}  // namespace

const Kind zsl_kind{"zsl", load_as<ZslStage>};

}  // namespace latent::chain
