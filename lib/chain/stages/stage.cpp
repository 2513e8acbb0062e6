#include "chain/stages/stage.hpp"

#include <array>

namespace latent::chain {

constexpr std::array all_kinds{&gmm_kind, &vae_kind, &vade_kind, &zsl_kind};

std::string identity(const Record& stage) {
    return stage.values.contains("source_checksum") ? stage.text("source_checksum")
                                                    : stage.checksum();
}

std::unique_ptr<Stage> load_stage(const Record& record) {
    const std::string& name = record.text("kind");
    for (const Kind* kind : all_kinds) {
        if (name == kind->name) return kind->load(record);
    }
    if (name == "checkpoint")
        throw Error("it is a checkpoint, not a model; the command that wrote it makes one");
    throw Error("a stage of kind {} is not known to this version", in_quotes(name));
}

Strings vae_kinds() {
    Strings names;
    for (const Kind* kind : all_kinds) {
        if (kind->is_vae) names.emplace_back(kind->name);
    }
    return names;
}

}  // namespace latent::chain
