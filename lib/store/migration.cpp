#include "store/layout.hpp"

namespace latent::store {
namespace {

const std::map<std::string, std::string> renamed_keys{
    {"leakage", "normalised_cut"},
    {"units", "normalisation"},
    {"prior/doubt", "prior/unseen_weight"},
    {"prior/evidence/count", "prior/statistics/count"},
    {"prior/evidence/mean", "prior/statistics/mean"},
    {"prior/evidence/scatter", "prior/statistics/scatter"},
    {"prior/foretold", "prior/gp_target"},
    {"prior/handicap", "prior/unseen_bias"},
    {"prior/inflation", "prior/variance_scale"},
    {"prior/linear/handicap", "prior/linear/unseen_bias"},
    {"prior/linear/inflation", "prior/linear/variance_scale"},
    {"prior/power", "prior/scaling_power"},
    {"prior/sharpness", "prior/rbf_gamma"},
};

bool has_text(const Record& stage, const std::string& name, const std::string& text) {
    return stage.values.contains(name) && stage.values.at(name) == Record::Value(text);
}

/// Every network was dense, with a ReLU after each layer but the last.
void list_layers(Record& stage, const std::string& network) {
    const Index depth = stage.array("hidden", {Record::any}).size() + 1;
    Strings layers;
    for (Index i = 0; i < depth; ++i) {
        const Array& bias = stage.array(fmt::format("{}/{}/bias", network, i), {Record::any});
        layers.push_back(fmt::format("dense:{}{}", bias.size(), i + 1 < depth ? ":relu" : ""));
    }
    stage.arrays[network + "/layers"] = Array::of(layers);
}

/// One likelihood covered all columns.
void list_column_types(Record& stage) {
    Schema schema = Schema::load(stage);
    if (has_text(stage, "likelihood", "bernoulli"))
        schema.types.assign(schema.width(), ColumnType::binary);
    if (has_text(stage, "likelihood", "nb")) schema.types.assign(schema.width(), ColumnType::count);
    schema.save(stage);
}

void migrate_stage(Record& stage) {
    // Other files know the stage by this checksum, and it seeds the noise of its samples.
    stage.values.try_emplace("source_checksum", stage.checksum());
    for (const auto& [from, to] : renamed_keys) {
        if (auto value = stage.values.extract(from)) stage.values[to] = value.mapped();
        if (auto array = stage.arrays.extract(from)) stage.arrays[to] = array.mapped();
    }
    if (has_text(stage, "prior/gp_target", "departures"))
        stage.values["prior/gp_target"] = "squared_deviations";
    if (!stage.arrays.contains("hidden")) return;
    list_layers(stage, "encoder");
    list_layers(stage, "decoder");
    list_column_types(stage);
}

}  // namespace

void migrate_format_1(Document& document) {
    for (Record& stage : document.stages) migrate_stage(stage);
    // Only the history tells what the rows are.
    for (const std::string& command : document.history) {
        document.selected = command.starts_with("latent-select ");
        if (!document.selected)
            document.reconstructed = command.starts_with("latent-apply ") &&
                                     command.find(" --reconstruct ") != std::string::npos;
    }
}

}  // namespace latent::store
