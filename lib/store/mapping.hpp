#pragma once

#include "store/layout.hpp"

namespace latent::store {

/// A map from the rows of `source` to per-row arrays, `step` rows at a time.
struct Mapping {
    const RowSource& source;
    Index step;
    Callback<Document(Index first, const Array& block)> make;
    /// Called on the root with each part, before it is written.
    PartWriter on_part;
};

/// Each rank maps its own rows, and the root writes the results into `document`.
void write_mapped(const Output& output, const Document& document, const Mapping& mapping);

}  // namespace latent::store
