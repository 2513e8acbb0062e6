#pragma once

#include "store/hdf5/hdf5.hpp"

/// Sparse matrices in CSR form. In HDF5 they are groups, as in AnnData.
namespace latent::store {

struct SparseParts {
    Rows data;     ///< the values that are stored
    Rows indices;  ///< the column of each
    Rows indptr;   ///< where each row's values start, and then their number
};

/// The parts are read as rows are asked for. `label` names the matrix in errors.
Rows sparse_rows(SparseParts parts, const Shape& shape, const std::string& label);

/// A matrix that is stored column by column (CSC). It is rearranged in memory.
Rows sparse_columns(const SparseParts& parts, const Shape& shape);

/// Values in any order, each with its row and column from 0 (COO).
struct SparseEntries {
    Rows rows;
    Rows columns;
    Rows values;
};

/// They too are rearranged in memory.
Rows sparse_entries(const SparseEntries& entries, const Shape& shape);

/// So is the transpose of a sparse matrix.
Rows sparse_transpose(const RowSource& matrix);

/// The three arrays of a group that is_sparse_matrix().
SparseParts sparse_parts(const hdf5::Node& group, const std::string& label);

bool is_sparse_matrix(const hdf5::Node& node);

/// A dataset, or a sparse matrix in one of AnnData's forms.
Rows read_rows(const hdf5::Node& node, const std::string& label);

/// Converts to CSR, and calls `write` with each chunk of the three arrays: the array's name and
/// length, and the chunk's offset. indices and indptr have one type, as SciPy needs: int32 if that
/// is enough.
void sparsify(const RowSource& source,
              Callback<void(const std::string& name, Index size, Index first, const Array&)> write);

}  // namespace latent::store
