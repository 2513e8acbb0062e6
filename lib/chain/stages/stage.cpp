#include "chain/stages/stage.hpp"

#include <array>

namespace latent::chain {
namespace {

constexpr std::array all_kinds{&gmm_kind, &vae_kind, &vade_kind, &zsl_kind};

const Kind* find_kind(const Record& record) {
    const auto* const found = std::ranges::find(all_kinds, record.text("kind"), &Kind::name);
    return found == all_kinds.end() ? nullptr : *found;
}

}  // namespace

Description Stage::describe() const {
    Description description;
    if (record_.values.contains("training_rows"))
        description.training_rows = record_.integer("training_rows");
    const Record traces = record_.group("trace");
    for (const auto& [key, values] : traces.arrays) {
        const auto term = key.rfind('/') + 1;
        const auto phase = key.substr(0, term == 0 ? 0 : term - 1);
        Description::Trace trace{phase, key.substr(term), values.to_vector<double>()};
        const auto kept = phase.empty() ? "kept_epoch" : "trace/" + phase + "/kept_epoch";
        if (record_.values.contains(kept)) trace.kept_epoch = record_.integer(kept);
        description.traces.push_back(std::move(trace));
    }
    return description;
}

std::string identity(const Record& stage) {
    return stage.values.contains("source_checksum") ? stage.text("source_checksum")
                                                    : stage.checksum();
}

std::unique_ptr<Stage> load_stage(const Record& record) {
    if (const Kind* kind = find_kind(record)) return kind->load(record);
    const std::string& name = record.text("kind");
    if (name == "checkpoint")
        throw Error("it is a checkpoint, not a model; the command that wrote it makes one");
    throw Error("a stage of kind {} is not known to this version", in_quotes(name));
}

Description describe_stage(const Record& record) {
    return find_kind(record) ? load_stage(record)->describe() : Description();
}

bool has_kind(const Record& stage, const Strings& kinds) {
    return position(kinds, stage.text("kind")).has_value();
}

Strings vae_kinds() {
    Strings names;
    for (const Kind* kind : all_kinds) {
        if (kind->is_vae) names.emplace_back(kind->name);
    }
    return names;
}

}  // namespace latent::chain
