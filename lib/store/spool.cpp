#include "store/spool.hpp"

#include "base/budget.hpp"
#include "store/raw_rows.hpp"

namespace latent::store {

Spool::Spool(Type type, Index rows, Index columns) : columns_(columns) {
    const bool fits = rows <= block_rows(columns) ||
                      reserve_memory(element_count(Shape{rows, columns, element_bytes(type)}));
    values_ = Array(type, {fits ? std::max<Index>(rows, 1) : block_rows(columns), columns});
}

Rows Spool::finish() {
    if (!file_) return rows_of(values_.row_range(0, used_));
    flush();
    return raw_rows(file_, 0, values_.type(), {flushed_, columns_}, std::endian::native);
}

void Spool::flush() {
    filling_scratch([&] {
        if (!file_) file_ = scratch_file();
        file_->write(values_.row_range(0, used_).bytes());
    });
    flushed_ += std::exchange(used_, 0);
}

}  // namespace latent::store
