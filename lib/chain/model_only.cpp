#include "chain/model_only.hpp"

#include "chain/anomaly.hpp"
#include "chain/stages/stage.hpp"
#include "gmm/model/mixture.hpp"
#include "math/stats/disclosure.hpp"
#include "preprocess/scaling.hpp"
#include "table/table.hpp"
#include "table/views.hpp"
#include "zsl/disclosure.hpp"

namespace latent::chain {
namespace {

/// A network that has so few rows can do nothing but learn them by heart.
constexpr Index fewest_rows_for_network = 10;

/// The bounds are computed from two values of a column, which they would give back.
void round_clip_bounds(Record& stage, const std::string& group) {
    const Index width = Schema::load(stage).width();
    Scaling scaling = Scaling::load(stage.group(group), width);
    for (Index j = 0; j < width; ++j) round_outward(scaling.lower[j], scaling.upper[j]);
    stage.put(group, scaling.save());
}

/// The mean of a cluster of one or two rows decodes to them.
void drop_small_clusters(Record& stage, Progress& progress) {
    const auto mixture = gmm::Mixture::load(stage);
    const auto rows = static_cast<double>(stage.integer("training_rows"));
    auto kept = first_indices(mixture.components());
    std::erase_if(kept, [&](Index k) { return too_few(mixture.weights[k] * rows); });
    if (std::ssize(kept) == mixture.components()) return;
    if (kept.empty())
        throw Error("no cluster has {}; use more rows or a lower -k", counted(fewest_rows, "row"));
    progress.warn(fmt::format("--model-only leaves out {} of fewer than {}",
                              counted(mixture.components() - std::ssize(kept), "cluster"),
                              counted(fewest_rows, "row")));
    gmm::Mixture rest = mixture.select(kept);
    rest.normalise();
    for (const auto& [name, values] : rest.save().arrays) stage.arrays[name] = values;
    stage.values["components"] = rest.components();
}

void protect_network(Record& stage, Progress& progress) {
    const Index rows = stage.integer("training_rows");
    if (rows < fewest_rows_for_network) {
        throw Error("a network that was trained on only {} gives them back; it needs {}",
                    counted(rows, "row"), fewest_rows_for_network);
    }
    round_clip_bounds(stage, "input_scaling");
    // The other likelihoods have fixed bounds.
    if (stage.text("likelihood") == "gaussian") round_clip_bounds(stage, "target_scaling");
    if (stage.text("kind") == "vade") drop_small_clusters(stage, progress);
    if (stage.text("kind") == "zsl") zsl::forget_small_classes(stage);
}

/// A condition may name a person, or quote a value.
std::string without_conditions(const std::string& command) {
    const bool quotes =
        command.starts_with("latent-select ") && command.find(" --where ") != std::string::npos;
    return quotes ? "latent-select # its options are withheld" : command;
}

}  // namespace

store::Document model_only(const store::Document& model, Progress& progress) {
    store::Document shared{.stages = model.stages};
    for (Record& stage : shared.stages) {
        stage.values["source_checksum"] = identity(stage);
        if (stage.text("kind") != "gmm")
            within("--model-only", [&] { protect_network(stage, progress); });
        if (const auto scale = AnomalyScale::load(stage)) scale->rounded().save(stage);
    }
    for (const auto& command : model.history) shared.history.push_back(without_conditions(command));
    return shared;
}

}  // namespace latent::chain
