#pragma once

#include <span>
#include <string_view>

#include "base/choice.hpp"

/// The covariance models of mclust. Σ = λ·U·A·Uᵀ has a volume λ, a shape A (diagonal, with
/// determinant 1) and an orientation U. The three letters of a name say whether each of these is
/// Equal across components, Variable, or the Identity.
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
Strings covariance_names();
/// The model for one of those names, in any case.
std::optional<Covariance> parse_covariance(std::string_view word);
/// "VEV", or "VVV (full)".
std::string describe(Covariance model);

enum class Sharing : char { equal = 'E', variable = 'V', identity = 'I' };

struct CovarianceStructure {
    Sharing volume;
    Sharing shape;
    Sharing orientation;
};

CovarianceStructure structure_of(Covariance model);

/// Whether the model stores D×D matrices or only their diagonals, which is all the E-step asks.
constexpr bool has_matrices(Covariance model) {
    return model >= Covariance::eee;
}

/// The free parameters of a mixture. As in mclust, noise has two: its weight and its volume.
/// `levels` counts those of each categorical column.
Index free_parameters(Covariance model, Index components, Index dimensions, bool noise,
                      std::span<const Index> levels = {});

/// With one component or at most one dimension several models coincide. This is the simplest.
Covariance simplest_equivalent(Covariance model, Index components, Index dimensions);

}  // namespace latent::gmm
