#pragma once

#include <functional>

#include "formats/annotated_array.hpp"
#include "formats/text/encoding.hpp"
#include "store/io/input.hpp"

namespace latent::formats::matlab {

/// A variable of a MATLAB file, or a field of one that is a single struct, called "struct.field".
struct Variable {
    bool is_table() const { return read && kind != "cell" && element_count(shape) > 0; }

    std::string name;
    std::string kind;  ///< "double", "complex single", "cell", ...
    Shape shape{};     ///< as MATLAB shows it; empty if it is not known
    /// Set for real numbers and for cells. A cell array can be read if it holds only texts,
    /// and else gives null.
    std::function<Rows()> read{};
};

using Variables = std::vector<Variable>;

/// Of a file of version 4 or 5, which includes MATLAB's -v6 and -v7.
Variables classic_variables(const store::Input& input);

/// Of a file of version 7.3.
Variables hdf5_variables(const store::Input& input);

/// The texts of a cell array, which come column by column.
inline Rows cell_texts(const Strings& texts, const Shape& shape) {
    return transposed_rows(rows_of(Array::of(texts).reshaped({shape.rbegin(), shape.rend()})));
}

/// MATLAB's characters, which are UTF-16 in this machine's byte order, as UTF-8.
inline std::string from_utf16(std::span<const std::byte> characters) {
    return transcode({reinterpret_cast<const char*>(characters.data()), characters.size()},
                     std::endian::native == std::endian::little ? "UTF-16LE" : "UTF-16BE", "UTF-8");
}

}  // namespace latent::formats::matlab
