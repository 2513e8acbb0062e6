#pragma once

#include "base/progress.hpp"
#include "store/document.hpp"
#include "store/output.hpp"

namespace latent::formats {

enum class ExportFormat { csv, tsv, npy, npz, h5ad };
inline Strings names(ExportFormat /*tag*/) {
    return {"csv", "tsv", "npy", "npz", "h5ad"};
}

/// The format that a file's extension stands for; CSV if it has none.
ExportFormat format_for(const std::string& path);

struct ExportOptions {
    ExportFormat format = ExportFormat::csv;
    std::string array{};  ///< the path of one array or of /rows; by default see latent-export(1)
    Strings columns{};    ///< by name; by default all
};

void export_document(const store::Output& output, const store::Document& document,
                     const ExportOptions& options, Progress& progress);

/// Writes a copy of `original`, a text table or an .h5ad file, with the document's results added.
/// The format is that of `original`.
void export_into(const store::Output& output, const store::Document& document,
                 const std::string& original, const ExportOptions& options, Progress& progress);

}  // namespace latent::formats
