// The folders of 10x Genomics' Cell Ranger: matrix.mtx has genes by cells, barcodes.tsv a line for
// each cell, and features.tsv (before version 3, genes.tsv) the id and the name of each gene.

#include "formats/cell_ranger_folder.hpp"

#include <filesystem>

#include "formats/format.hpp"
#include "formats/text/lines.hpp"

namespace latent::formats {
namespace {

using Path = std::filesystem::path;

/// The first of `names` that the folder has, plain or compressed.
std::optional<Path> find_file(const Path& folder, const Strings& names) {
    std::error_code ignored;
    for (const auto& name : names) {
        for (const Path& path : {folder / name, folder / (name + ".gz")}) {
            if (std::filesystem::exists(path, ignored)) return path;
        }
    }
    return {};
}

/// From each of `count` lines, the cell in `column`, or the last if there are fewer.
Strings read_names(const Path& folder, const Strings& files, std::size_t column, Index count) {
    const auto path = find_file(folder, files);
    if (!path) throw Error("it has matrix.mtx, but no {}", join(files, " or "));
    return within(path->filename().string(), [&] {
        const store::Input input{store::Location(*path)};
        Strings names;
        Lines(Text(*input.file(), "UTF-8"), Separator::tab).scan([&](const Line& line) {
            names.push_back(line[std::min(column, line.size() - 1)].text());
            return true;
        });
        if (std::ssize(names) != count)
            throw Error("it has {} where the matrix needs {}", counted(std::ssize(names), "line"),
                        count);
        return names;
    });
}

}  // namespace

std::optional<Contents> read_cell_ranger_folder(const std::string& folder, Progress& progress) {
    const auto path = find_file(folder, {"matrix.mtx"});
    if (!path) return {};
    Contents contents = within(path->filename().string(), [&] {
        return matrix_market_input.read({store::Input(store::Location(*path)), {}, progress})
            .transposed();
    });
    contents.schema.columns =
        read_names(folder, {"features.tsv", "genes.tsv"}, 1, contents.values->columns());
    const Strings barcodes = read_names(folder, {"barcodes.tsv"}, 0, contents.values->rows());
    contents.rows.add("name", rows_of(Array::of(barcodes)));
    return contents;
}

}  // namespace latent::formats
