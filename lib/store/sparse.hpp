#pragma once

#include "store/hdf5.hpp"

/// Matrices without their zeros, row by row (CSR). In HDF5 they are groups, as AnnData has them.
namespace latent::store {

struct SparseParts {
    Rows data;     ///< the values that are stored
    Rows indices;  ///< the column of each
    Rows indptr;   ///< where each row's values start, and then their number
};

/// A block is made dense when it is read. `label` names the matrix in errors.
Rows sparse_rows(SparseParts parts, const Shape& shape, const std::string& label);

bool is_sparse_matrix(const hdf5::Node& node);

/// A dataset, or a sparse matrix.
Rows read_rows(const hdf5::Node& node, const std::string& label);

/// Calls `write` with each piece of the three arrays: its name, its whole length and its place.
void sparsify(const RowSource& source,
              Callback<void(const std::string& name, Index size, Index first, const Array&)> write);

}  // namespace latent::store
