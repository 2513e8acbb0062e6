#include "chain/stages/vae_stage.hpp"

#include "math/stats/disclosure.hpp"

namespace latent::chain {
namespace {

/// A network that is trained on fewer rows memorises them.
constexpr Index fewest_rows_for_network = 10;

/// The bounds are computed from two values of a column, which they would disclose.
void round_clip_bounds(Record& stage, const std::string& group, Index width) {
    Scaling scaling = Scaling::load(stage.group(group), width);
    for (Index j = 0; j < width; ++j) round_outward(scaling.lower[j], scaling.upper[j]);
    stage.put(group, scaling.save());
}

}  // namespace

std::vector<double> VaeStage::score(const Array& block, const ScoreRequest& request,
                                    store::Document& results) const {
    model_.check(block, request.first);
    const auto encoding = vae::encode(model_, block, true);
    results.embedding = rows_of(Array::of(encoding.mean.view()));
    results.embedding_logvar = rows_of(Array::of(encoding.log_variance.view()));
    auto elbo = score_under_prior(encoding, results);
    results.rows.add("elbo", rows_of(Array::of(elbo)));
    return elbo;
}

Array VaeStage::decode(const Array& codes, const std::optional<SampleRequest>& request) const {
    std::optional<vae::Noise> noise;
    if (request && request->noise) noise = {request->seed, noise_purpose_, request->first};
    return Array::of(vae::decode(model_, codes, noise).view());
}

Description VaeStage::describe() const {
    Description description = Stage::describe();
    description.input_scaling = model_.input_scaling;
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
    round_clip_bounds(stage, "input_scaling", schema().width());
    // The other likelihoods have fixed bounds.
    if (stage.text("likelihood") == "gaussian")
        round_clip_bounds(stage, "target_scaling", schema().width());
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
                                       const vae::Encoding& encoding)
    : elbo(encoding.reconstruction), responsibilities(encoding.mean.rows(), prior.mean.rows()) {
    prior.log_joint({encoding.mean, encoding.log_variance}, responsibilities);
    for (Index i = 0; i < responsibilities.rows(); ++i)
        elbo[i] += density::softmax(responsibilities.row(i));
}

}  // namespace latent::chain
