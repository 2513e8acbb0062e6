#include "store/spool.hpp"

#include "base/budget.hpp"
#include "store/raw_rows.hpp"

namespace latent::store {

Spool::Spool(Type type, Index rows, Index columns) : rows_(rows), columns_(columns) {
    const bool fits = rows <= block_rows(columns) ||
                      reserve_memory(element_count(Shape{rows, columns, element_bytes(type)}));
    if (!fits) filling_scratch([&] { file_ = scratch_file(); });
    values_ = Array(type, {fits ? rows : block_rows(columns), columns});
}

Rows Spool::finish() {
    if (!file_) return rows_of(values_);
    flush();
    return raw_rows(file_, 0, values_.type(), {rows_, columns_}, std::endian::native);
}

void Spool::flush() {
    filling_scratch([&] { file_->write(values_.row_range(0, used_).bytes()); });
    used_ = 0;
}

}  // namespace latent::store
