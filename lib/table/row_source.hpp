#pragma once

#include <memory>
#include <span>
#include <utility>

#include "base/callback.hpp"
#include "math/array.hpp"

namespace latent {

/// Rows that come in blocks, from memory or from a file. Call it from one thread; the blocks that
/// it returns can be shared among many.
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

    Array all() const { return block(0, rows()).reshaped(shape_); }

private:
    Type type_;
    Shape shape_;
    Index columns_;
};

using Rows = std::shared_ptr<const RowSource>;

Rows rows_of(const Array& array);

/// The same rows held in memory, for work that passes over them many times.
Rows in_memory(const Rows& source);

/// The given rows, in their own type.
Array gathered(const RowSource& source, std::span<const Index> rows);
/// The same as numbers.
Matrix<double> take(const RowSource& source, std::span<const Index> rows);

/// How many rows of `columns` values make a block: a power of two that depends on nothing else.
Index block_rows(Index columns);

void for_each_block(const RowSource& source, Callback<void(Index first, const Array& block)> work);

}  // namespace latent
