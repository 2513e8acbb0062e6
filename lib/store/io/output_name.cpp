#include "store/io/output_name.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "store/io/file.hpp"

namespace latent::store {
namespace {

const Strings hdf5_extensions = split("h5 hdf5 hdf he5", ' ');
const Strings text_extensions = split("txt text csv tsv tab", ' ');
const Strings export_extensions = split("csv tsv npy npz h5ad", ' ');
const Strings picture_extensions = split("png svg pdf", ' ');
const Strings compressed_extensions = split("gz bgz bz2 xz zst lz4 zip 7z rar tar tgz", ' ');
const Strings other_extensions = split(
    "json jsonl xml html htm yaml yml "                                         // structured text
    "xlsx xlsm xlsb xls ods numbers docx doc odt rtf pptx ppt odp "             // office documents
    "parquet feather arrow orc avro sqlite db dta sav sas7bdat xpt "            // tables
    "mat mtx arff rds rda rdata pkl pickle joblib nc zarr loom h5mu h5seurat "  // arrays
    "pt pth onnx safetensors keras "                                            // models
    "jpg jpeg gif tif tiff bmp webp eps ps",                                    // pictures
    ' ');

bool is_other_format(const std::string& extension, std::string_view format) {
    if (extension == format) return false;
    if (position(hdf5_extensions, extension)) return format != "h5" && format != "h5ad";
    if (position(text_extensions, extension))
        return !position(text_extensions, format) && (format != "json" || extension != "txt");
    return position(export_extensions, extension) || position(picture_extensions, extension) ||
           position(compressed_extensions, extension) || position(other_extensions, extension);
}

std::string conversion_hint(const std::string& path, const std::string& extension,
                            std::string_view format) {
    if (position(compressed_extensions, extension)) return ", or pipe it into a compressor";
    if (format != "h5") return "";
    if (position(export_extensions, extension)) return ", or pipe it into latent-export -o " + path;
    if (position(picture_extensions, extension))
        return ", or pipe it into latent-plot KIND -o " + path;
    return "";
}

}  // namespace

void require_matching_extension(const std::string& path, std::string_view format) {
    const std::string dotted = extension_of(path);
    if (dotted.empty()) return;
    const std::string extension = dotted.substr(1);
    if (!is_other_format(extension, format)) return;
    const std::string_view what = format == "h5" ? "HDF5" : format == "txt" ? "text" : format;
    throw UsageError("the output is {}, not {}; end its name in .{}{}", what, dotted, format,
                     conversion_hint(path, extension, format));
}

}  // namespace latent::store
