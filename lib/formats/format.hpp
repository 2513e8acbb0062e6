#pragma once

#include <array>

#include "base/progress.hpp"
#include "formats/annotated_array.hpp"
#include "formats/options.hpp"
#include "formats/write/parts.hpp"
#include "store/io/input.hpp"
#include "store/io/output.hpp"

/// The foreign formats. Each is a constant that its own source file defines, and that is declared
/// and listed here.
namespace latent::formats {

/// What the reader of a format is given.
struct ReadRequest {
    const store::File& file() const { return *input.file(); }
    /// What FILE:ARRAY names; or empty.
    const std::string& array() const { return input.location().array; }
    /// For messages.
    std::string name() const { return input.location().describe(); }
    /// Says which of `all` arrays in the file are not read, where the user did not choose one.
    void note_others(const std::string& chosen, Strings all) const {
        std::erase(all, chosen);
        if (all.empty()) return;
        progress.note(fmt::format("{}: reading {}, and skipping {}", name(), chosen, listed(all)));
    }

    const store::Input& input;
    const ReadOptions& options;
    Progress& progress;
};

enum class Holds {
    one_array,
    named_arrays,
    table,  ///< arrays with the same rows, side by side
};

struct InputFormat {
    bool (*matches)(const ReadRequest&);
    AnnotatedArray (*read)(const ReadRequest&);
    Holds holds;
};

extern const InputFormat matlab_input;
extern const InputFormat anndata_input;
extern const InputFormat cell_ranger_input;
extern const InputFormat hdf5_input;
extern const InputFormat npy_input;
extern const InputFormat npz_input;
extern const InputFormat idx_input;
extern const InputFormat matrix_market_input;
extern const InputFormat libsvm_input;

/// The first that matches a file reads it. Whatever none matches is read as a text table,
/// unless unsupported.hpp knows it.
inline constexpr std::array input_formats{
    &matlab_input, &anndata_input, &cell_ranger_input,   &hdf5_input,   &npy_input,
    &npz_input,    &idx_input,     &matrix_market_input, &libsvm_input,
};

struct OutputFormat {
    std::string_view name;  ///< for --format, and as an extension
    void (*write)(const store::Output&, const store::Document&, const Parts&);
    Holds holds;  ///< decides which parts it is given, unless the user does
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
