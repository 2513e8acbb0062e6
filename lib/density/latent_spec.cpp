#include "density/latent_spec.hpp"

#include <cmath>

#include "base/error.hpp"

namespace latent::density {

std::string LatentSpec::Variable::name() const {
    return choices == 0 ? fmt::format("z{}", first + 1)
                        : fmt::format("z{}-z{}", first + 1, first + choices);
}

LatentSpec::LatentSpec(std::vector<Group> all_groups) : groups(std::move(all_groups)) {
    for (Index g = 0; g < std::ssize(groups); ++g) {
        const auto [categorical, size] = groups[g];
        for (Index i = 0; i < (categorical ? 1 : size); ++i)
            variables.push_back({units() + i, categorical ? size : 0, g});
        choices.insert(choices.end(), size, categorical ? size : 0);
    }
}

LatentSpec LatentSpec::independent(Index units) {
    return LatentSpec(std::vector<Group>(units, {false, 1}));
}

LatentSpec LatentSpec::parse(std::string_view text, bool bare_is_size) {
    constexpr Index max_units = 100'000;
    std::vector<Group> groups;
    Index units = 0;
    for (const auto& entry : split(text, ',')) {
        const Strings parts = split(entry, ':');
        const auto kind = parts.size() == 1 ? "normal" : trim(parts[0]);
        const double number = parse_double(trim(parts.back())).value_or(0);
        const bool categorical = kind == "categorical";
        if (parts.size() > 2 || (!categorical && kind != "normal") ||
            number != std::floor(number) || number < (categorical ? 2 : 1))
            throw Error(
                "must be a list of N, normal:N or categorical:K, with N from 1 and K from 2");
        if (number > static_cast<double>(max_units - units))
            throw Error("must have at most {}", counted(max_units, "unit"));
        const auto size = static_cast<Index>(number);
        const bool separate = parts.size() == 1 && !bare_is_size;
        groups.insert(groups.end(), separate ? size : 1, {categorical, separate ? 1 : size});
        units += size;
    }
    return LatentSpec(groups);
}

std::string LatentSpec::text() const {
    Strings entries;
    Index singles = 0;
    for (const auto& [categorical, size] : groups) {
        singles = size == 1 ? singles + 1 : 0;
        if (singles > 1) entries.pop_back();
        entries.push_back(singles > 0
                              ? std::to_string(singles)
                              : fmt::format("{}:{}", categorical ? "categorical" : "normal", size));
    }
    return join(entries, ",");
}

std::vector<LatentSpec::Variable> LatentSpec::categoricals() const {
    auto found = variables;
    std::erase_if(found, [](const Variable& variable) { return variable.choices == 0; });
    return found;
}

float LatentSpec::standard_kl(Index unit, float mean, float log_variance) const {
    if (choices[unit] == 0) return (mean * mean + std::exp(log_variance) - 1 - log_variance) / 2;
    // The last two terms cancel over the choices, and keep each part from being negative.
    const auto count = static_cast<float>(choices[unit]);
    return mean * (log_variance + std::log(count)) - mean + 1 / count;
}

}  // namespace latent::density
