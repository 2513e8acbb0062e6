#pragma once

#include "store/io/file.hpp"
#include "table/row_source.hpp"

namespace latent::store {

/// Collects rows of numbers in order: in memory or, beyond the memory budget, in a temporary file.
class RowBuffer {
public:
    /// `rows` is an estimate. If more come, they all go to the file.
    RowBuffer(Type type, Index rows, Index columns);

    /// Storage for the next row.
    template <class T>
    std::span<T> next() {
        if (used_ == values_.rows()) flush();
        return values_.as<T>().subspan(used_++ * columns_, columns_);
    }

    /// Call it after the last row.
    Rows finish();

private:
    bool stays_in_memory(Index rows) const;
    void flush();

    Index columns_;
    std::shared_ptr<const File> file_;
    Array values_;
    Index used_ = 0;
    Index flushed_ = 0;
    std::shared_ptr<const void> reservation_;
};

}  // namespace latent::store
