#pragma once

#include <memory>
#include <span>
#include <utility>

#include "base/callback.hpp"
#include "math/array.hpp"
#include "parallel/ranks.hpp"
#include "table/sparse_block.hpp"

namespace latent {

/// Rows that come in blocks, from memory or from a file. Any thread may ask for them.
class RowSource {
public:
    RowSource(Type type, Shape shape)
        : type_(type),
          shape_(std::move(shape)),
          columns_(element_count(std::span(shape_).subspan(1))) {}
    virtual ~RowSource() = default;

    Type type() const { return type_; }
    const Shape& shape() const { return shape_; }
    Index rows() const { return shape_[0]; }
    /// All dimensions but the first, taken together.
    Index columns() const { return columns_; }

    /// `count` rows from `first` on, in their own type.  → [count × columns]
    virtual Array block(Index first, Index count) const = 0;

    /// Copies the given rows to the top of `out`, which has this source's type.
    virtual void gather(std::span<const Index> rows, const Array& out) const;

    /// The given rows of numbers without their zeros.
    virtual SparseBlock nonzeros(std::span<const Index> rows) const;

    /// A hint that these rows will soon be asked for, so that the system can fetch them meanwhile.
    virtual void prefetch(IndexRange /*rows*/) const {}

    Array all() const { return block(0, rows()).reshaped(shape_); }

    Index row_bytes() const { return columns() * element_bytes(type()); }

    /// Whether this rank's rows are in memory.
    virtual bool is_resident() const { return false; }
    /// Whether each rank should keep to its own_rows().
    virtual bool is_sharded() const { return false; }
    /// Whether the values are stored without their zeros, and should be written so.
    virtual bool is_sparse() const { return false; }

private:
    Type type_;
    Shape shape_;
    Index columns_;
};

/// A source that has only nonzeros(), and makes rows dense when they are asked for.
class SparseSource : public RowSource {
public:
    using RowSource::RowSource;

    SparseBlock nonzeros(std::span<const Index> rows) const override = 0;
    Array block(Index first, Index count) const override;
    void gather(std::span<const Index> rows, const Array& out) const override;
    bool is_sparse() const override { return true; }
};

using Rows = std::shared_ptr<const RowSource>;

Rows rows_of(const Array& array);

/// The same rows in memory, whatever the budget: for a bounded number of them. See cache_rows().
Rows in_memory(const Rows& source);

/// The given rows, in their own type.
Array gathered(const RowSource& source, std::span<const Index> rows);
/// The same as numbers.
Matrix<double> take(const RowSource& source, std::span<const Index> rows);

/// How many rows of `columns` values make a block: a power of two that depends on nothing else.
Index block_rows(Index columns);

using BlockWork = Callback<void(Index first, const Array& block)>;

/// Calls `work` on `rows`, `step` at a time. The next block is read meanwhile.
void for_each_block(const RowSource& source, IndexRange rows, Index step, BlockWork work);

void for_each_block(const RowSource& source, BlockWork work);

using SparseBlockWork = Callback<void(Index first, const SparseBlock& block)>;

/// The same blocks without their zeros. A sparse matrix is not made dense.
void for_each_sparse_block(const RowSource& source, IndexRange rows, SparseBlockWork work);

/// Whether some rows, evenly spread, have so few nonzeros that it pays to work on those alone.
bool is_mostly_zero(const RowSource& source);

/// A rank's shard of the rows. It starts at a block boundary.
IndexRange own_rows(const RowSource& source, int rank = ranks::rank());

/// This rank's part of a pass that all ranks make. If several fail, the earliest row's error wins.
void for_each_own_block(const RowSource& source, BlockWork work);
void for_each_own_sparse_block(const RowSource& source, SparseBlockWork work);

}  // namespace latent
