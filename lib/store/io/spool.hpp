#pragma once

#include "store/io/file.hpp"
#include "table/row_source.hpp"

namespace latent::store {

/// Takes the rows of a table of numbers in order, and keeps them in memory or, if they are too many
/// for the budget, in a temporary file.
class Spool {
public:
    /// `rows` is an estimate. If more come, they all go to the file.
    Spool(Type type, Index rows, Index columns);

    /// The place of the next row.
    template <class T>
    std::span<T> next() {
        if (used_ == values_.rows()) flush();
        return values_.as<T>().subspan(used_++ * columns_, columns_);
    }

    /// Once every row has been given.
    Rows finish();

private:
    void flush();

    Index columns_;
    std::shared_ptr<const File> file_;
    Array values_;
    Index used_ = 0;
    Index flushed_ = 0;
    std::shared_ptr<const void> claim_;
};

}  // namespace latent::store
