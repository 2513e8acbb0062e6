#include "chain/stages/vae_stage.hpp"

#include "math/softmax.hpp"
#include "math/stats/disclosure.hpp"
#include "vae/adaptation.hpp"
#include "vae/imputation.hpp"

namespace latent::chain {
namespace {

/// A network that is trained on fewer rows memorises them.
constexpr Index fewest_rows_for_network = 10;
/// With few columns a VAE learns to reconstruct the anomalies among its training rows, and only
/// their remote codes show them. So the KL weighs more in their score.
constexpr double anomaly_kl_weight = 4;

/// The bounds are computed from two values of a column, which they would disclose.
void round_clip_bounds(Record& stage, const std::string& group) {
    const Index width = stage.array(group + "/centre", {Record::any}).size();
    Scaling scaling = Scaling::load(stage.group(group), width);
    for (Index j = 0; j < width; ++j) round_outward(scaling.lower[j], scaling.upper[j]);
    stage.put(group, scaling.save());
}

}  // namespace

void VaeStage::adapt(const Rows& rows, const Annotations& annotations, Progress& progress) {
    adapt_to_new_levels(model_, rows, annotations, progress);
}

// An empty row says nothing of its code. Its embedding is missing, so that it shapes no later
// stage, and its score is the worst.
std::vector<double> VaeStage::score(const Array& block, const ScoreRequest& request,
                                    store::Document& results) const {
    model_.check(block, request.first);
    const Array rows =
        with_covariates(model_, rows_of(block), request.annotations, request.first)->all();
    auto encoding = encode_incomplete(model_, rows);
    if (request.impute) {
        const Array filled = Array::of(imputed(model_, rows, encoding).view());
        results.data = {
            rows_of(block.type() < Type::float32 ? block : filled.converted(block.type())),
            schema()};
    }
    auto scores = score_under_prior(encoding, results);
    for (const Index i : encoding.empty_rows) {
        scores[i] = NAN;
        std::ranges::fill(encoding.mean.row(i), NAN);
        std::ranges::fill(encoding.log_variance.row(i), NAN);
    }
    results.rows.add("elbo", rows_of(Array::of(scores)));
    if (has_adjusted_elbo(record_)) {
        const bool mixed = encoding.depth_adjusted.empty();
        for (Index i = 0; i < block.rows(); ++i) {
            const double kl = encoding.reconstruction[i] - scores[i];
            scores[i] = mixed ? encoding.reconstruction[i] - anomaly_kl_weight * kl
                              : encoding.depth_adjusted[i] - kl;
        }
        results.rows.add("adjusted_elbo", rows_of(Array::of(scores)));
    }
    results.embedding = rows_of(Array::of(encoding.mean.view()));
    results.embedding_logvar = rows_of(Array::of(encoding.log_variance.view()));
    return scores;
}

Array VaeStage::decode(const Array& codes, const Annotations& annotations,
                       const std::optional<SampleRequest>& request) const {
    std::optional<vae::Noise> noise;
    if (request && request->noise) noise = {request->seed, noise_purpose_, request->first};
    const Array design = model_.covariates().sparse_design(annotations, {0, codes.rows()});
    return Array::of(vae::decode(model_, codes, design.matrix<float>(), noise).view());
}

Description VaeStage::describe() const {
    Description description = Stage::describe();
    description.input_scaling = model_.preprocessing.scaling;
    if (record_.arrays.contains("kl_per_unit"))
        description.kl_per_unit = record_.numbers("kl_per_unit", {Record::any});
    return description;
}

Record VaeStage::redacted(Progress& /*progress*/) const {
    Record stage = record_;
    const Index rows = stage.integer("training_rows");
    if (rows < fewest_rows_for_network) {
        throw Error("a network that was trained on only {} gives them back; it needs {}",
                    counted(rows, "row"), fewest_rows_for_network);
    }
    round_clip_bounds(stage, "input_scaling");
    // The other likelihoods have fixed bounds.
    if (model_.decoder->likelihoods[0]->type == ColumnType::continuous)
        round_clip_bounds(stage, "target_scaling");
    auto support = model_.support;
    for (Index j = 0; j < std::ssize(support); ++j) {
        if (!schema().is_categorical(j)) round_outward(support[j].low, support[j].high);
    }
    Support::save(support, stage);
    return stage;
}

void assign_clusters(MatrixView<const float> responsibilities, store::Document& results) {
    std::vector<std::int32_t> cluster(responsibilities.rows);
    std::vector<double> confidence(responsibilities.rows);
    for (Index i = 0; i < responsibilities.rows; ++i) {
        const auto row = responsibilities.row(i);
        cluster[i] = static_cast<std::int32_t>(std::ranges::max_element(row) - row.begin());
        confidence[i] = row[cluster[i]];
    }
    results.probabilities = rows_of(Array::of(responsibilities).converted(Type::float64));
    results.rows.add("cluster", rows_of(Array::of(cluster)));
    results.rows.add("confidence", rows_of(Array::of(confidence)));
}

MixturePriorScores::MixturePriorScores(const density::MixturePrior& prior,
                                       const vae::Encoded& encoding)
    : elbo(encoding.reconstruction) {
    auto assignment = prior.assign(encoding.posteriors());
    std::ranges::transform(elbo, assignment.kl, elbo.begin(), std::minus());
    responsibilities = std::move(assignment.responsibilities);
    for (const Index i : encoding.empty_rows) {
        std::ranges::copy(prior.log_weights, responsibilities.row(i).begin());
        softmax(responsibilities.row(i));
    }
}

}  // namespace latent::chain
