#include "vae/likelihood/family.hpp"

#include <array>

#include "preprocess/library_size.hpp"

namespace latent::vae {

std::span<const Family* const> families() {
    static constexpr std::array all{&bernoulli_family, &negative_binomial_family, &mixed_family,
                                    &gaussian_family};
    return all;
}

Strings names(FamilyName /*tag*/) {
    Strings words;
    for (const Family* family : families()) words.emplace_back(family->name);
    std::ranges::sort(words);
    return words;
}

const Family& family_named(FamilyName name) {
    return **std::ranges::find_if(
        families(), [&](const Family* family) { return family->name == name_of(name); });
}

Scaling standard_scaling(const Table& table, const Summary& summary) {
    const bool common =
        !table.schema.image_shape.empty() || !bernoulli_family.suits(table, summary).empty();
    return standardising(*table.values, summary, common);
}

Scaling logarithmic_scaling(const Table& table, const LibrarySize& library_size) {
    const Table logarithms{log_normalised(table.values, library_size), table.schema};
    Scaling scaling =
        standardising(*logarithms.values, summarise(logarithms, MissingPolicy::allow), true);
    scaling.library_size = library_size;
    return scaling;
}

}  // namespace latent::vae
