#pragma once

#include "base/progress.hpp"
#include "formats/options.hpp"
#include "store/document.hpp"
#include "store/io/output.hpp"

namespace latent::formats {

/// An index into the list of output formats.
enum class ExportFormat {};
Strings names(ExportFormat tag);

/// For what is not given, see latent-export(1).
struct ExportOptions {
    std::optional<ExportFormat> format{};
    std::string array{};     ///< the path of one array or of /rows
    Strings columns{};       ///< by name
    std::string original{};  ///< a text table or an .h5ad file, to be copied with the results added
    ReadOptions read{};      ///< for the original
    bool ignore_features = false;
};

/// Settles the format for the output `path`, and says what kind of bytes will go there.
store::Content choose_format(ExportOptions& options, const std::string& path);

void export_document(const store::Output& output, const store::Document& document,
                     const ExportOptions& options, Progress& progress);

}  // namespace latent::formats
