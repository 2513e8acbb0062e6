#include "store/io/row_buffer.hpp"

#include "base/memory_budget.hpp"
#include "store/io/raw_rows.hpp"

namespace latent::store {

RowBuffer::RowBuffer(Type type, Index rows, Index columns)
    : columns_(columns),
      reservation_(reserve_memory(element_count(Shape{rows, columns, element_bytes(type)}))) {
    const Index capacity = stays_in_memory(rows) ? std::max<Index>(rows, 1) : block_rows(columns);
    values_ = Array(type, {capacity, columns});
}

bool RowBuffer::stays_in_memory(Index rows) const {
    return reservation_ || rows < block_rows(columns_) / 16;  // too small to be worth a file
}

Rows RowBuffer::finish() {
    if (!file_ && stays_in_memory(used_)) {
        // The reservation lives as long as the rows.
        const auto both = std::make_shared<std::pair<Rows, decltype(reservation_)>>(
            rows_of(values_.row_range(0, used_)), reservation_);
        return {both, both->first.get()};
    }
    flush();
    return raw_rows(file_, 0, values_.type(), {flushed_, columns_}, std::endian::native);
}

void RowBuffer::flush() {
    if (!file_) file_ = scratch_file();
    within_scratch([&] { file_->write(values_.row_range(0, used_).bytes()); });
    flushed_ += std::exchange(used_, 0);
}

}  // namespace latent::store
