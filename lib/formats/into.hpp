#pragma once

#include "base/progress.hpp"
#include "formats/parts.hpp"
#include "store/input.hpp"
#include "store/output.hpp"

/// Adding results to a copy of the user's own file.
namespace latent::formats {

/// What the user's file says of each row. A name may occur twice.
struct Original {
    std::string name;
    Index rows = 0;
    std::vector<Annotation> columns{};
};

/// Those of the document's `parts` that did not come from `original`. An Error unless the two have
/// the same rows in the same order, as far as their number and shared annotations show.
Parts parts_to_add(const Original& original, const store::Document& document, Parts parts,
                   Progress& progress);

/// Says how to get the document's data, if it has any that is not among the `parts`.
void note_unused_data(const store::Document& document, const Parts& parts, Progress& progress);

/// Appends cells to the header and the rows, fills gaps from the data, and changes no other byte.
void add_to_text(const store::Output& output, const store::Input& original,
                 const store::Document& document, const Parts& parts, Progress& progress);

/// Adds to obs and obsm.
void add_to_h5ad(const store::Output& output, const store::Input& original,
                 const store::Document& document, const Parts& parts, Progress& progress);

}  // namespace latent::formats
