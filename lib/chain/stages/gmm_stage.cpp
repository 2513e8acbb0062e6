#include <cmath>

#include "chain/stages/stage.hpp"
#include "gmm/anomaly/ensemble.hpp"
#include "gmm/copula/draw.hpp"
#include "gmm/copula/impute.hpp"
#include "gmm/score/imputation.hpp"
#include "gmm/score/missing_data_anomaly.hpp"
#include "gmm/search/model_selection.hpp"
#include "math/linear_algebra.hpp"

namespace latent::chain {
namespace {

void pin_labelled_rows(const gmm::RowSupervision& supervision, gmm::Scores& scores) {
    for (Index i = 0; i < supervision.partial_labels.size(); ++i) {
        if (supervision.label(i) < 0) continue;
        scores.clusters[i] = static_cast<std::int32_t>(supervision.label(i));
        std::ranges::fill(scores.probabilities.row(i), 0);
        scores.probabilities(i, scores.clusters[i]) = 1;
    }
}

/// Adds up the probabilities of each cluster's components. A row's cluster is that of its most
/// probable component, so that each component lies wholly in one cluster.
void merge_scores(std::span<const Index> cluster_of, gmm::Scores& scores) {
    Matrix<double> sums(scores.probabilities.rows(), std::ranges::max(cluster_of) + 1);
    for (Index i = 0; i < sums.rows(); ++i) {
        for (Index k = 0; k < std::ssize(cluster_of); ++k)
            sums(i, cluster_of[k]) += scores.probabilities(i, k);
        std::int32_t& cluster = scores.clusters[i];
        if (cluster >= 0) cluster = static_cast<std::int32_t>(cluster_of[cluster]);
    }
    scores.probabilities = std::move(sums);
}

/// The columns that the encoding leaves as they are.
void describe_gaussian_columns(const gmm::Model& model, Description::Clusters& clusters) {
    if (model.encoding.projection) return;
    const Strings free = take(model.schema.columns, model.collinear.free_columns());
    const auto continuous = model.encoding.continuous_columns();
    std::vector<Index> plain;
    for (Index d = 0; d < std::ssize(continuous); ++d) {
        if (model.encoding.columns[continuous[d]] != ColumnEncoding()) continue;
        plain.push_back(d);
        clusters.gaussian_columns.push_back(free[continuous[d]]);
    }
    clusters.gaussian_marginal = model.mixture.marginal(plain);
}

/// A Gaussian mixture. Its codes are rows of its input.
class GmmStage : public Stage {
public:
    explicit GmmStage(const Record& record)
        : Stage(record),
          model_(gmm::Model::load(record)),
          scorer_(model_.mixture),
          ensemble_(gmm::AnomalyEnsemble::load(record, model_.schema)) {
        if (const Record part = record.group("copula"); !part.values.empty())
            copula_ = within("group copula", [&] {
                return gmm::Copula::load(part, model_.schema, model_.clusters());
            });
    }

    const Schema& schema() const override { return model_.schema; }
    Index clusters() const override { return model_.clusters(); }

    std::vector<double> score(const Array& block, const ScoreRequest& request,
                              store::Document& results) const override {
        refuse_infinity(block, request.first, schema());
        std::vector<double> log_jacobians(block.rows());
        const Array encoded = model_.encode(block, log_jacobians);
        gmm::Scores scores =
            scorer_(encoded, request.impute && !copula_ ? gmm::ScoreDetail::imputed
                                                        : gmm::ScoreDetail::probabilities);
        assign(scores, request.supervision, results);
        add_scaled(scores.log_likelihoods, 1, log_jacobians);
        results.rows.add("log_likelihood", rows_of(Array::of(scores.log_likelihoods)));
        if (request.impute) {
            const Array filled =
                copula_ ? imputed(*copula_, block) : imputed(model_, block, scores.completed);
            results.data = {rows_of(filled), schema()};
        }
        auto ordinariness = ensemble_ ? ensemble_->score(block) : as_if_complete(encoded, scores);
        const auto violated = model_.violated_columns(block);
        for (Index i = 0; i < block.rows(); ++i) {
            if (violated[i] >= 0 || log_jacobians[i] == -HUGE_VAL) ordinariness[i] = -HUGE_VAL;
        }
        return ordinariness;
    }

    Array sample(const SampleRequest& request, store::Document& results) const override {
        if (copula_ && (!request.cluster || copula_->find_cluster(*request.cluster))) {
            const auto drawn =
                draw_rows(*copula_, request.seed, {request.first, request.count}, request.cluster);
            results.rows.add("cluster", rows_of(Array::of(drawn.clusters)));
            return drawn.rows;
        }
        const Array encoded = sample_mixture(model_.mixture, request, results, model_.cluster_of);
        return Array::of(model_.decode(encoded.to_matrix()).view());
    }

    Array encode(const store::Document& results) const override {
        const gmm::Mixture centres = model_.clusters_in_table_units();
        const auto cluster = results.rows.find("cluster")->all().to_vector<Index>();
        Matrix<double> means(std::ssize(cluster), centres.dimensions());
        for (Index i = 0; i < means.rows(); ++i) {
            for (Index d = 0; d < means.columns(); ++d)
                means(i, d) =
                    cluster[i] < 0 ? centres.noise.value().centre(d) : centres.means(cluster[i], d);
        }
        return Array::of(means.view());
    }

    Array decode(const Array& codes, const Annotations& /*annotations*/,
                 const std::optional<SampleRequest>& /*request*/) const override {
        return codes;
    }

    Description describe() const override {
        Description description = Stage::describe();
        description.clusters = {.mixture = model_.clusters_in_table_units(),
                                .over_embedding = false,
                                .gaussian = !model_.moments && !model_.is_merged(),
                                .labels = model_.classes};
        if (model_.moments && !model_.is_merged())
            describe_gaussian_columns(model_, *description.clusters);
        description.columns = model_.column_treatment();
        for (auto& trace : description.traces) trace.is_em = true;
        if (record_.arrays.contains("candidates/covariance")) {
            description.candidates = candidates();
            description.criterion = name_of(record_.choice<gmm::Criterion>("settings/criterion"));
        }
        return description;
    }

    Record redacted(Progress& /*progress*/) const override {
        Record record = record_;
        record.erase("copula");
        if (copula_) record.put("copula", copula_->redacted().save());
        return record;
    }

private:
    /// The log-likelihoods without the noise. An incomplete row gets that of an equally unusual
    /// complete one.
    std::vector<double> as_if_complete(const Array& encoded, const gmm::Scores& scores) const {
        std::vector<double> result = scores.gaussian_part;
        if (gmm::has_missing_values(encoded, encoded.columns())) {
            if (!missing_data_score_) missing_data_score_.emplace(model_.mixture, scorer_);
            missing_data_score_->convert(encoded, result);
        }
        return result;
    }

    std::vector<Description::Candidate> candidates() const {
        const Record table = record_.group("candidates");
        const Strings covariances = table.texts("covariance");
        const Shape shape{std::ssize(covariances)};
        const auto components = table.array("components", shape).to_vector<Index>();
        const auto degenerate = table.numbers("degenerate", shape);
        std::vector<Description::Candidate> all;
        for (Index i = 0; i < shape[0]; ++i) {
            const bool chosen = covariances[i] == name_of(model_.mixture.model) &&
                                components[i] == model_.mixture.components();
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
        pin_labelled_rows(supervision, scores);
        const auto components = scores.clusters;
        if (model_.is_merged()) merge_scores(model_.cluster_of, scores);
        std::vector<double> confidence = scores.noise;
        Strings prediction(model_.classes.empty() ? 0 : confidence.size());
        for (Index i = 0; i < std::ssize(confidence); ++i) {
            const Index cluster = scores.clusters[i];
            if (cluster >= 0) confidence[i] = scores.probabilities(i, cluster);
            if (cluster >= 0 && cluster < std::ssize(model_.classes))
                prediction[i] = model_.classes[cluster];
        }
        results.probabilities = rows_of(Array::of(scores.probabilities.view()));
        results.rows.add("cluster", rows_of(Array::of(scores.clusters)));
        if (model_.automatic || model_.is_merged())
            results.rows.add("component", rows_of(Array::of(components)));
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
    std::optional<gmm::AnomalyEnsemble> ensemble_;
    std::optional<gmm::Copula> copula_;
    // Made when the first incomplete row comes.
    mutable std::optional<gmm::MissingDataAnomalyScore> missing_data_score_;
};

}  // namespace

const Kind gmm_kind{.name = "gmm", .load = load_as<GmmStage>, .is_vae = false};

}  // namespace latent::chain
