#include "vae/likelihood/likelihood.hpp"

#include <array>

namespace latent::vae {

std::span<const Family* const> families() {
    static constexpr std::array all{&bernoulli_family, &negative_binomial_family, &gaussian_family};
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

void Likelihood::evaluate(const nn::Parameters& parameters, MatrixView<const float> output,
                          MatrixView<const float> target, std::span<float> losses, float weight,
                          MatrixView<float> gradient) const {
    for (Index i = 0; i < output.rows; ++i)
        losses[i] = loss(parameters, output.row(i), target.row(i), weight,
                         gradient.data ? &gradient(i, 0) : nullptr);
}

}  // namespace latent::vae
