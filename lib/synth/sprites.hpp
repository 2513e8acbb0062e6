#pragma once

#include <optional>

#include "store/document.hpp"

namespace latent::synth {

/// White shapes on black, with their five factors in /rows.
struct Sprites {
    /// All combinations of the factors.
    static Index combinations();

    /// Without a `seed`, row i is combination i. With one, it is drawn from the seed and i.
    store::Document block(Index first, Index count) const;

    Index size = 32;  ///< pixels along a side
    std::optional<Index> seed{};
};

}  // namespace latent::synth
