#pragma once

#include <array>

#include "formats/write/parts.hpp"
#include "store/io/output.hpp"

namespace latent::formats {

/// What a format can hold, which decides the parts that it gets by default.
enum class Container { one_array, named_arrays, table };

/// Each is a constant that its own source file defines.
struct OutputFormat {
    std::string_view name;  ///< for --format, and as an extension
    void (*write)(const store::Output&, const store::Document&, const Parts&);
    Container container;
    store::Content content;
};

extern const OutputFormat csv_output;
extern const OutputFormat tsv_output;
extern const OutputFormat npy_output;
extern const OutputFormat npz_output;
extern const OutputFormat h5ad_output;

/// The first is the default.
inline constexpr std::array output_formats{&csv_output, &tsv_output, &npy_output, &npz_output,
                                           &h5ad_output};

}  // namespace latent::formats
