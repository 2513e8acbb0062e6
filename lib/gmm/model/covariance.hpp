#pragma once

#include <string_view>

#include "base/choice.hpp"

/// The covariance models of mclust. Σ = λ·U·A·Uᵀ has a volume λ, a shape A (diagonal, with
/// determinant 1) and an orientation U. The three letters of a name say how the components have
/// each of these.
namespace latent::gmm {

enum class Covariance {
    eii,
    vii,
    eei,
    vei,
    evi,
    vvi,
    eee,
    vee,
    eve,
    vve,
    eev,
    vev,
    evv,
    vvv,
    spherical = vii,
    diag = vvi,
    tied = eee,
    full = vvv,
};

inline Strings names(Covariance /*tag*/) {
    return {"EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE",
            "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"};
}

/// The three-letter names and their aliases.
Strings covariance_words();
/// The model for one of those words, in any case.
std::optional<Covariance> covariance_named(std::string_view word);
/// "VEV", or "VVV (full)".
std::string describe(Covariance model);

enum class Sharing : char { equal = 'E', variable = 'V', identity = 'I' };

struct Form {
    Sharing volume;
    Sharing shape;
    Sharing orientation;
};

Form form_of(Covariance model);

/// Whether the model keeps D×D matrices, or only their diagonals. The E-step needs to know no more.
constexpr bool has_matrices(Covariance model) {
    return model >= Covariance::eee;
}

/// Of a whole mixture. Noise counts for two, its weight and its volume, as in mclust.
Index free_parameters(Covariance model, Index components, Index dimensions, bool noise);

/// With one component or one dimension several models coincide. This is the simplest of them.
Covariance simplest_alike(Covariance model, Index components, Index dimensions);

}  // namespace latent::gmm
