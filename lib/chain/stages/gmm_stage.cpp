#include <cmath>

#include "chain/stages/stage.hpp"
#include "gmm/score/imputation.hpp"
#include "gmm/score/missing_data_anomaly.hpp"
#include "gmm/search/model_selection.hpp"

namespace latent::chain {
namespace {

/// A Gaussian mixture. Its codes are rows without the constant and collinear columns.
class GmmStage : public Stage {
public:
    explicit GmmStage(const Record& record)
        : Stage(record), model_(gmm::Model::load(record)), scorer_(model_.mixture) {}

    const Schema& schema() const override { return model_.schema; }
    Index clusters() const override { return model_.mixture.components(); }

    std::vector<double> score(const Array& block, const ScoreRequest& request,
                              store::Document& results) const override {
        refuse_infinity(block, request.first, schema());
        const Array free = model_.collinear.free_part(block);
        gmm::Scores scores = scorer_(free, request.impute);
        assign(scores, request.supervision, results);
        results.rows.add("log_likelihood", rows_of(Array::of(scores.log_likelihoods)));
        if (request.impute)
            results.data = {rows_of(imputed(model_, block, scores.completed)), schema()};
        if (scores.has_missing) {
            if (!missing_data_score_)
                missing_data_score_.emplace(model_.mixture, scorer_.missing_data_density());
            missing_data_score_->convert(free, scores.gaussian_part);
        }
        const auto violated = model_.violated_columns(block);
        for (Index i = 0; i < block.rows(); ++i) {
            if (violated[i] >= 0) scores.gaussian_part[i] = -HUGE_VAL;
        }
        return scores.gaussian_part;
    }

    Array sample(const SampleRequest& request, store::Document& results) const override {
        return sample_mixture(model_.mixture, request, results);
    }

    Array encode(const store::Document& results) const override {
        const gmm::Mixture& mixture = model_.mixture;
        const auto cluster = results.rows.find("cluster")->all().to_vector<Index>();
        Matrix<double> means(std::ssize(cluster), mixture.dimensions());
        for (Index i = 0; i < means.rows(); ++i) {
            for (Index d = 0; d < means.columns(); ++d)
                means(i, d) =
                    cluster[i] < 0 ? mixture.noise.value().centre(d) : mixture.means(cluster[i], d);
        }
        return Array::of(means.view());
    }

    Array decode(const Array& codes,
                 const std::optional<SampleRequest>& /*request*/) const override {
        Array rows(Type::float64, {codes.rows(), schema().width()});
        for (Index i = 0; i < codes.rows(); ++i)
            model_.collinear.complete(codes.matrix<double>().row(i), rows.matrix<double>().row(i));
        return rows;
    }

    Description describe() const override {
        Description description = Stage::describe();
        description.clusters = {gmm::Mixture::load(record_), false, true, model_.classes};
        for (auto& trace : description.traces) trace.is_em = true;
        if (record_.arrays.contains("candidates/covariance")) {
            description.candidates = candidates();
            description.criterion = name_of(record_.choice<gmm::Criterion>("settings/criterion"));
        }
        return description;
    }

private:
    std::vector<Description::Candidate> candidates() const {
        const Record table = record_.group("candidates");
        const Strings covariances = table.texts("covariance");
        const Shape shape{std::ssize(covariances)};
        const auto components = table.array("components", shape).to_vector<Index>();
        const auto degenerate = table.numbers("degenerate", shape);
        std::vector<Description::Candidate> all;
        for (Index i = 0; i < shape[0]; ++i) {
            const bool chosen =
                covariances[i] == name_of(model_.mixture.model) && components[i] == clusters();
            all.push_back({covariances[i], components[i], degenerate[i] != 0, chosen, {}});
        }
        for (const auto& criterion : names(gmm::Criterion{})) {
            const auto values = table.array(criterion, shape).to_vector<double>();
            for (Index i = 0; i < shape[0]; ++i) all[i].criteria[criterion] = values[i];
        }
        return all;
    }

    void assign(gmm::Scores& scores, const gmm::RowSupervision& supervision,
                store::Document& results) const {
        std::vector<double> confidence = scores.noise;
        Strings prediction(model_.classes.empty() ? 0 : confidence.size());
        for (Index i = 0; i < std::ssize(confidence); ++i) {
            std::int32_t& cluster = scores.clusters[i];
            if (supervision.label(i) >= 0) {
                cluster = static_cast<std::int32_t>(supervision.label(i));
                std::ranges::fill(scores.probabilities.row(i), 0);
                scores.probabilities(i, cluster) = 1;
            }
            if (cluster >= 0) confidence[i] = scores.probabilities(i, cluster);
            if (cluster >= 0 && cluster < std::ssize(model_.classes))
                prediction[i] = model_.classes[cluster];
        }
        results.probabilities = rows_of(Array::of(scores.probabilities.view()));
        results.rows.add("cluster", rows_of(Array::of(scores.clusters)));
        if (!prediction.empty()) results.rows.add("prediction", rows_of(Array::of(prediction)));
        results.rows.add("confidence", rows_of(Array::of(confidence)));
        if (supervision.partial_labels.size() == 0) return;
        std::vector<std::uint8_t> pinned;
        for (const Index label : supervision.partial_labels.as<Index>())
            pinned.push_back(label >= 0 ? 1 : 0);
        results.rows.add("cluster_pinned", rows_of(Array::of(pinned)));
    }

    gmm::Model model_;
    gmm::Scorer scorer_;
    // Made when the first incomplete row comes.
    mutable std::optional<gmm::MissingDataAnomalyScore> missing_data_score_;
};

}  // namespace

const Kind gmm_kind{.name = "gmm", .load = load_as<GmmStage>, .is_vae = false};

}  // namespace latent::chain
