#pragma once

#include "store/document.hpp"
#include "store/hdf5/hdf5.hpp"
#include "store/io/output.hpp"

/// Documents as HDF5 files.
namespace latent::store {

constexpr Index most_columns = 10'000'000;

/// Whether the file is in this layout.
bool is_document(const hdf5::Node& root);

/// Checks the file's version, that its arrays fit together, and that its model is undamaged.
Document read_document(const hdf5::Node& root, const std::string& name);

/// For read_document(). No other code knows format 1.
void migrate_format_1(Document& document);

void write_document(const Output& output, const Document& document);

/// Takes the per-row arrays of the rows from `first` on.
using PartWriter = Callback<void(Index first, const Document& part)>;

/// For a document that is too large to hold at once. `produce` gives its parts in any order, but
/// that of row 0 first. They take the place of the same arrays in `document`, except in /rows,
/// where the older entry is kept under another name.
void write_document(const Output& output, Document document, Index rows,
                    Callback<void(PartWriter)> produce);

/// The same, from parts of `step` rows that are made one after another.
void write_blocks(const Output& output, const Document& document, Index rows, Index step,
                  Callback<Document(Index first, Index count)> make);

/// The same, where each rank makes parts from its own rows of `source`. The root shows each to
/// `inspect`, and writes it.
void write_mapped(const Output& output, const Document& document, const RowSource& source,
                  Index step, Callback<Document(Index first, const Array& block)> make,
                  PartWriter inspect);

}  // namespace latent::store
