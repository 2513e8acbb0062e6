// IDX, the format of MNIST: two zero bytes, a type, a rank, the extents, the values; big-endian.

#include <map>

#include "formats/input_format.hpp"
#include "store/io/raw_rows.hpp"

namespace latent::formats {
namespace {

const std::map<char, Type> idx_types{{0x08, Type::uint8},   {0x09, Type::int8},
                                     {0x0b, Type::int16},   {0x0c, Type::int32},
                                     {0x0d, Type::float32}, {0x0e, Type::float64}};

bool is_idx(const ReadRequest& request) {
    const auto head = request.file().peek(0, 4);
    return head.size() == 4 && head[0] == 0 && head[1] == 0 && idx_types.contains(head[2]) &&
           head[3] >= 1 && head[3] <= 8;
}

AnnotatedArray read_idx(const ReadRequest& request) {
    const auto head = request.file().peek(0, 4);
    Shape shape(head[3]);
    Index offset = 4;
    for (Index& extent : shape) {
        extent = request.file().integer_at(offset, 4, std::endian::big);
        offset += 4;
    }
    return {store::raw_rows(request.input.file(), offset, idx_types.at(head[2]), shape,
                            std::endian::big)};
}

}  // namespace

const InputFormat idx_input{is_idx, read_idx};

}  // namespace latent::formats
