#pragma once

#include <functional>
#include <optional>

#include "store/io/input.hpp"
#include "table/row_source.hpp"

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

/// Null unless every cell has a text.
Rows cell_texts(const std::vector<std::optional<std::string>>& cells, const Shape& shape);

/// MATLAB's characters, which are UTF-16 in this machine's byte order, as UTF-8.
std::string from_utf16(std::span<const std::byte> characters);

}  // namespace latent::formats::matlab
