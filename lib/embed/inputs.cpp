#include "embed/inputs.hpp"

#include <fcntl.h>

#include "formats/files.hpp"
#include "formats/read/image/image.hpp"
#include "formats/read/read.hpp"
#include "formats/read/stack.hpp"
#include "formats/text/encoding.hpp"
#include "formats/text/text.hpp"
#include "parallel/parallel_for.hpp"
#include "select/select.hpp"
#include "store/io/input.hpp"
#include "table/views.hpp"

namespace latent::embed {
namespace {

const formats::FileKind text_files{".txt, .md and those without an extension", {".txt", ".md", ""}};

std::string read_text_file(const std::string& path, const std::string& encoding) {
    return std::string(formats::Text(store::File(path, O_RDONLY), encoding).view());
}

/// A table with all its columns as annotations.
store::Document read_table(const std::string& name, const formats::ReadOptions& options,
                           Progress& progress) {
    store::Document table = formats::read(name, options, progress);
    table.set_aside(options.text_column);  // it must be there
    store::Document kept{.name = table.name,
                         .rows = table.rows,
                         .history = table.history,
                         .import_options = table.import_options};
    kept.import_options.values["text_column"] = options.text_column;
    if (!table.data) return kept;
    const auto& [values, schema] = *table.data;
    if (are_unnamed(schema.columns) || values->is_sparse()) {
        progress.note(fmt::format("{}: leaving out its {} of data", table.name,
                                  counted(schema.width(), "column")));
        return kept;
    }
    for (Index j = 0; j < schema.width(); ++j)
        kept.rows.add(schema.columns[j], with_columns(values, {j}));
    return kept;
}

/// A path on each line, as `find` writes them.
Strings read_path_list(const store::Input& list, const std::string& encoding) {
    Strings paths =
        split(replace_all(formats::Text(*list.file(), encoding).view(), "\r\n", "\n"), '\n');
    std::erase(paths, "");
    if (std::error_code ignored; paths.empty() || !std::filesystem::exists(paths[0], ignored)) {
        throw Error(
            "it is neither a PNG or JPEG image nor a list of files, as there is no file {}; "
            "for a column of paths, use --files",
            in_quotes(paths.empty() ? "" : paths[0]));
    }
    return paths;
}

Strings paths_in_file(const std::string& name, bool images, const std::string& encoding) {
    const store::Location location(name);
    const Strings& extensions = (images ? formats::image_files : text_files).extensions;
    if (std::filesystem::is_regular_file(name) && position(extensions, store::extension_of(name)))
        return {name};
    return within(location.describe(), [&] {
        const store::Input input(location);
        if (images) return read_path_list(input, encoding);
        throw Error("the encoder takes texts; if this is a table, name its column with --text");
    });
}

/// A folder, one file, or a list of files.
store::Document list_files(const std::string& name, bool images, const std::string& encoding,
                           Progress& progress) {
    const bool folder = std::filesystem::is_directory(name);
    const formats::FileKind& kind = images ? formats::image_files : text_files;
    const Strings paths =
        folder ? files_in(name, kind, progress) : paths_in_file(name, images, encoding);
    if (paths.empty())
        throw Error("{} holds no {}, which the encoder takes", name,
                    images ? "PNG or JPEG images" : "text files (.txt, .md)");
    store::Document files{.name = store::Location(name).describe(),
                          .rows = formats::names_and_labels(paths, folder ? name : "")};
    files.rows.add("path", rows_of(Array::of(paths)));
    return files;
}

}  // namespace

Inputs::Inputs(const Strings& names, bool images, const InputOptions& options, Progress& progress)
    : encoding_(options.read.text.encoding_or_utf8()) {
    const std::string& column = options.read.text_column;
    const bool files = column.empty() || options.column_names_files;
    in_text_files_ = files && !images;
    std::vector<store::Document> parts;
    for (const auto& name : names) {
        parts.push_back(column.empty() ? list_files(name, images, encoding_, progress)
                                       : read_table(name, options.read, progress));
    }
    document = formats::stack(parts);
    cells_ = rows_of(Array::of(
        as_names(*document.find_column(column.empty() ? "path" : column).value().values)));
    if (!column.empty())
        document.fingerprints = {{column}, fingerprints_of(hashes_of_texts(*cells_))};
    if (files) check_files(images, options.skip_unreadable, progress);
}

std::string Inputs::item(Index row) const {
    std::string cell = cells_->block(row, 1).as<std::string>()[0];
    return in_text_files_ ? within(cell, [&] { return read_text_file(cell, encoding_); }) : cell;
}

// A fault is better found now than after hours. But a large photograph takes nearly as long to
// decode as to embed, so only its header is read, unless rows must be left out.
void Inputs::check_files(bool images, bool skip_unreadable, Progress& progress) {
    const Strings paths = as_names(*cells_);
    Strings checksums(paths.size());
    Strings faults(paths.size());
    parallel_queue(std::ssize(paths), [&](Index i) {
        try {
            if (!formats::is_utf8(paths[i])) throw Error("its path is not UTF-8; rename it");
            checksums[i] = formats::file_checksum(paths[i]);
            if (images) formats::read_image(paths[i], skip_unreadable);
            if (!images) read_text_file(paths[i], encoding_);
        } catch (const Error& error) {
            faults[i] = paths[i].empty() ? fmt::format("row {} has no path", i + 1)
                                         : fmt::format("{}: {}", paths[i], error.what());
        }
    });
    if (document.fingerprints.columns.empty())
        document.rows.add("checksum", rows_of(Array::of(checksums)));
    std::vector<bool> readable;
    const Index bad = std::ssize(faults) - std::ranges::count(faults, "");
    for (const auto& fault : faults) {
        readable.push_back(fault.empty());
        if (fault.empty()) continue;
        if (bad == std::ssize(faults)) throw Error("{}", fault);
        if (!skip_unreadable)
            throw Error("{}; --skip-unreadable would leave out {}", fault, counted(bad, "file"));
        progress.warn("skipping " + fault);
    }
    const RowSet kept(std::move(readable));
    document = store::with_rows(document, kept);
    cells_ = in_memory(with_rows(cells_, kept));
}

}  // namespace latent::embed
