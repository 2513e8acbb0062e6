#pragma once

#include "store/layout.hpp"

namespace latent::store {

/// Per-row arrays that are made from the rows of `source`, `step` at a time.
struct Mapping {
    const RowSource& source;
    Index step;
    Callback<Document(Index first, const Array& block)> make;
    /// Sees each part, on the first rank, before it is written.
    PartWriter look;
};

/// Each rank makes the parts for its own rows, and the first writes them into `document`.
void write_mapped(const Output& output, const Document& document, const Mapping& mapping);

}  // namespace latent::store
