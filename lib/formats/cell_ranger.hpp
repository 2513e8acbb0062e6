#pragma once

#include "formats/contents.hpp"

/// The .h5 files of 10x Genomics' Cell Ranger: counts of genes by cells, stored cell by cell. From
/// version 3 they are in the group "matrix", and before that in a group for each genome.
namespace latent::formats {

bool is_cell_ranger(const Request& request);

/// Cells are the rows, with their barcodes as "name".
Contents read_cell_ranger(const Request& request);

}  // namespace latent::formats
