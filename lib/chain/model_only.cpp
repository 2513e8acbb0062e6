#include "chain/model_only.hpp"

#include "chain/anomaly.hpp"
#include "chain/stages/stage.hpp"

namespace latent::chain {
namespace {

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
        const std::string source = identity(stage);
        stage = within("--model-only", [&] { return load_stage(stage)->redacted(progress); });
        stage.values["source_checksum"] = source;
        stage.erase("anomaly/held_out");
        if (const auto scale = AnomalyScale::load(stage)) scale->rounded().save(stage);
    }
    for (const auto& command : model.history) shared.history.push_back(without_conditions(command));
    return shared;
}

}  // namespace latent::chain
