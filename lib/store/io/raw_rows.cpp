#include "store/io/raw_rows.hpp"

#include <fcntl.h>

namespace latent::store {
namespace {

class RawRows : public RowSource {
public:
    RawRows(std::shared_ptr<const File> file, Index offset, Type type, Shape shape, bool swap)
        : RowSource(type, std::move(shape)), file_(std::move(file)), offset_(offset), swap_(swap) {}

    Array block(Index first, Index count) const override {
        Array result(type(), {count, columns()});
        const Index size = element_bytes(type());
        const auto bytes = result.bytes();
        file_->read(offset_ + first * columns() * size, bytes);
        for (auto at = bytes.begin(); swap_ && size > 1 && at != bytes.end(); at += size)
            std::reverse(at, at + size);
        return result;
    }

    void prefetch(IndexRange rows) const override {
        if (rows.count == 0) return;  // which would mean the whole file
        posix_fadvise(file_->descriptor(), offset_ + rows.first * row_bytes(),
                      rows.count * row_bytes(), POSIX_FADV_WILLNEED);
    }

private:
    std::shared_ptr<const File> file_;
    Index offset_;
    bool swap_;
};

}  // namespace

Rows raw_rows(std::shared_ptr<const File> file, Index offset, Type type, Shape shape,
              std::endian byte_order) {
    const Index expected = offset + element_count(shape) * element_bytes(type);
    if (file->size() != expected) {
        throw Error("the file is {}: an array of {} takes {}, and there are {}",
                    file->size() < expected ? "truncated" : "too long", describe(shape),
                    counted(expected, "byte"), counted(file->size(), "byte"));
    }
    return std::make_shared<RawRows>(std::move(file), offset, type, std::move(shape),
                                     byte_order != std::endian::native);
}

Rows raw_rows_within(std::shared_ptr<const File> file, Index offset, Type type, Shape shape) {
    return std::make_shared<RawRows>(std::move(file), offset, type, std::move(shape), false);
}

}  // namespace latent::store
