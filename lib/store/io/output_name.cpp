#include "store/io/output_name.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "store/io/file.hpp"

namespace latent::store {
namespace {

const Strings hdf5_names = split("h5 hdf5 hdf he5", ' ');
const Strings text_names = split("txt text csv tsv tab", ' ');
const Strings export_names = split("csv tsv npy npz h5ad", ' ');
const Strings picture_names = split("png svg pdf", ' ');
const Strings compressed_names = split("gz bgz bz2 xz zst lz4 zip 7z rar tar tgz", ' ');
const Strings other_names = split(
    "json jsonl xml html htm yaml yml "                                         // structured text
    "xlsx xlsm xlsb xls ods numbers docx doc odt rtf pptx ppt odp "             // office documents
    "parquet feather arrow orc avro sqlite db dta sav sas7bdat xpt "            // tables
    "mat mtx arff rds rda rdata pkl pickle joblib nc zarr loom h5mu h5seurat "  // arrays
    "pt pth onnx safetensors keras "                                            // models
    "jpg jpeg gif tif tiff bmp webp eps ps",                                    // pictures
    ' ');

bool promises_another(const std::string& extension, std::string_view format) {
    if (extension == format) return false;
    if (position(hdf5_names, extension)) return format != "h5" && format != "h5ad";
    if (position(text_names, extension))
        return !position(text_names, format) && (format != "json" || extension != "txt");
    return position(export_names, extension) || position(picture_names, extension) ||
           position(compressed_names, extension) || position(other_names, extension);
}

/// Another way to a file of that name, if there is a simple one.
std::string alternative(const std::string& path, const std::string& extension,
                        std::string_view format) {
    if (position(compressed_names, extension)) return ", or pipe it into a compressor";
    if (format != "h5") return "";
    if (position(export_names, extension)) return ", or pipe it into latent-export -o " + path;
    if (position(picture_names, extension)) return ", or pipe it into latent-plot KIND -o " + path;
    return "";
}

}  // namespace

void require_name_suits(const std::string& path, std::string_view format) {
    const std::string dotted = extension_of(path);
    if (dotted.empty()) return;
    const std::string extension = dotted.substr(1);
    if (!promises_another(extension, format)) return;
    const std::string_view what = format == "h5" ? "HDF5" : format == "txt" ? "text" : format;
    throw UsageError("the output is {}, not {}; end its name in .{}{}", what, dotted, format,
                     alternative(path, extension, format));
}

}  // namespace latent::store
