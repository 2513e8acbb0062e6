#include "gmm/model/covariance.hpp"

#include <array>

#include "base/error.hpp"

namespace latent::gmm {
namespace {

constexpr std::array<std::pair<std::string_view, Covariance>, 4> aliases{{
    {"full", Covariance::full},
    {"tied", Covariance::tied},
    {"diag", Covariance::diag},
    {"spherical", Covariance::spherical},
}};

}  // namespace

Strings covariance_names() {
    Strings words = names(Covariance{});
    for (const auto& alias : aliases) words.emplace_back(alias.first);
    return words;
}

std::optional<Covariance> parse_covariance(std::string_view word) {
    const std::string wanted = lowercase(word);
    for (const auto& [alias, model] : aliases) {
        if (alias == wanted) return model;
    }
    for (const auto& name : names(Covariance{})) {
        if (lowercase(name) == wanted) return parse_choice<Covariance>(name);
    }
    return {};
}

std::string describe(Covariance model) {
    for (const auto& [alias, named] : aliases) {
        if (named == model) return fmt::format("{} ({})", name_of(model), alias);
    }
    return name_of(model);
}

CovarianceStructure structure_of(Covariance model) {
    static const Strings letters = names(model);
    const std::string& name = letters[static_cast<std::size_t>(model)];
    return {Sharing{name[0]}, Sharing{name[1]}, Sharing{name[2]}};
}

Index free_parameters(Covariance model, Index components, Index dimensions, bool noise,
                      std::span<const Index> levels) {
    Index proportions = components - 1;
    for (const Index count : levels) proportions += components * (count - 1);
    if (dimensions == 0) return proportions + (noise ? 1 : 0);
    const auto copies = [&](Sharing sharing) -> Index {
        if (sharing == Sharing::identity) return 0;
        return sharing == Sharing::equal ? 1 : components;
    };
    const CovarianceStructure structure = structure_of(model);
    return proportions + components * dimensions + (noise ? 2 : 0) + copies(structure.volume) +
           copies(structure.shape) * (dimensions - 1) +
           copies(structure.orientation) * dimensions * (dimensions - 1) / 2;
}

Covariance simplest_equivalent(Covariance model, Index components, Index dimensions) {
    if (dimensions == 0) return Covariance::eii;
    std::string name = name_of(model);
    if (components == 1) name = replace_all(name, "V", "E");
    if (dimensions == 1) name.replace(1, 2, "II");
    return parse_choice<Covariance>(name).value();
}

}  // namespace latent::gmm
