#pragma once

#include "store/document.hpp"
#include "store/hdf5.hpp"
#include "store/output.hpp"

/// Documents as HDF5 files.
namespace latent::store {

/// Whether the file is one of ours.
bool is_document(const hdf5::Node& root);

/// Checks the file's version, that its arrays fit together, and that its model is undamaged.
Document read_document(const hdf5::Node& root, const std::string& name);

/// Makes the per-row arrays of a document that is too large to hold at once: each call gives those
/// of rows [first, first + count).
struct Blocks {
    Index rows;
    Index step;
    Callback<Document(Index first, Index count)> make;
};

/// What `blocks` makes takes the place of the same array in `document`, except in /rows, where
/// the older entry is kept under another name.
void write_document(const Output& output, Document document,
                    const std::optional<Blocks>& blocks = {});

}  // namespace latent::store
