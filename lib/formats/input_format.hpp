#pragma once

#include <array>

#include "base/progress.hpp"
#include "formats/annotated_array.hpp"
#include "formats/options.hpp"
#include "store/io/input.hpp"

namespace latent::formats {

/// What the reader of a format is given.
struct ReadRequest {
    const store::File& file() const { return *input.file(); }
    /// What FILE:ARRAY names; or empty.
    const std::string& array() const { return input.location().array; }
    /// The same without a leading slash.
    std::string array_path() const { return array().substr(array().starts_with('/') ? 1 : 0); }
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

/// Each is a constant that its own source file in read/ defines.
struct InputFormat {
    bool (*matches)(const ReadRequest&);
    AnnotatedArray (*read)(const ReadRequest&);
    bool has_named_arrays = false;
};

extern const InputFormat matlab_input;
extern const InputFormat anndata_input;
extern const InputFormat cell_ranger_input;
extern const InputFormat hdf5_input;
extern const InputFormat npy_input;
extern const InputFormat npz_input;
extern const InputFormat idx_input;
extern const InputFormat fcs_input;
extern const InputFormat matrix_market_input;
extern const InputFormat libsvm_input;

/// The first that matches a file reads it. An Excel workbook is read as a text table, and so is
/// anything else unless read/unsupported.hpp knows it.
inline constexpr std::array input_formats{
    &matlab_input, &anndata_input, &cell_ranger_input, &hdf5_input,          &npy_input,
    &npz_input,    &idx_input,     &fcs_input,         &matrix_market_input, &libsvm_input,
};

// The inputs that are not one file, and so are not in that list.

/// The counts in a folder of Cell Ranger, with cells as rows and their barcodes as "name"; nothing
/// if it has no matrix.mtx. FOLDER:SAMPLE picks one of several samples.
std::optional<AnnotatedArray> read_cell_ranger_folder(const store::Location& folder,
                                                      const ReadOptions& options,
                                                      Progress& progress);

/// The PNG and JPEG files in and below a folder, in the order of their paths, each decoded when its
/// row is read. File names become "name", and subfolders "label".  → [N × H × W × C]
AnnotatedArray read_image_folder(const std::string& folder, const ReadOptions& options,
                                 Progress& progress);

/// The images of a zero-shot benchmark, with "label" and "split". `splits` is its att_splits.mat.
AnnotatedArray read_benchmark(const store::Input& input, const std::string& splits);

/// Its classes as rows, with their names as "label"; nothing if the input is any other file.
std::optional<AnnotatedArray> read_benchmark_classes(const store::Input& input, Progress& progress);

}  // namespace latent::formats
