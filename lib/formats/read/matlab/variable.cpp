#include "formats/read/matlab/variable.hpp"

#include <bit>

#include "formats/annotated_array.hpp"
#include "formats/text/encoding.hpp"

namespace latent::formats::matlab {

Rows cell_texts(const std::vector<std::optional<std::string>>& cells, const Shape& shape) {
    Strings texts;
    for (const auto& cell : cells) {
        if (!cell) return nullptr;
        texts.push_back(*cell);
    }
    return transposed_rows(rows_of(Array::of(texts).reshaped({shape.rbegin(), shape.rend()})));
}

std::string from_utf16(std::span<const std::byte> characters) {
    return transcode({reinterpret_cast<const char*>(characters.data()), characters.size()},
                     std::endian::native == std::endian::little ? "UTF-16LE" : "UTF-16BE", "UTF-8");
}

}  // namespace latent::formats::matlab
