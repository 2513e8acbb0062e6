// The folders of 10x Genomics' Cell Ranger: matrix.mtx has genes by cells, barcodes.tsv a line for
// each cell, and features.tsv the id, name and type of each feature (before version 3, genes.tsv
// the id and name of each gene). GEO adds the sample to each name, as in GSM1_matrix.mtx.gz.

#include <filesystem>
#include <map>

#include "formats/input_format.hpp"
#include "formats/text/lines.hpp"

namespace latent::formats {
namespace {

using Path = std::filesystem::path;
/// By the name of the sample, which is empty in Cell Ranger's own folders.
using SampleFiles = std::map<std::string, Path>;

/// The files, plain or compressed, whose names have one of the `words` and the `extension`. The
/// rest of a name is the sample.
SampleFiles sample_files(const Path& folder, const Strings& words, std::string_view extension) {
    std::error_code ignored;
    std::vector<Path> paths(std::filesystem::directory_iterator(folder, ignored), {});
    std::ranges::sort(paths);
    SampleFiles files;
    for (const auto& word : words) {
        for (const Path& path : paths) {
            const Path name = path.extension() == ".gz" ? path.stem() : path.filename();
            std::string sample = name.stem();
            const auto at = sample.rfind(word);
            if (name.extension() != extension || at == std::string::npos || sample.starts_with('.'))
                continue;
            sample.erase(at, word.size());
            sample.erase(sample.find_last_not_of("_.-") + 1);
            files.emplace(sample.erase(0, sample.find_first_not_of("_.-")), path);
        }
    }
    return files;
}

std::string choose_sample(const SampleFiles& matrices, const store::Location& folder,
                          Progress& progress) {
    if (folder.array.empty() && matrices.size() == 1) return matrices.begin()->first;
    Strings samples;
    for (const auto& entry : matrices) samples.push_back(entry.first);
    std::erase(samples, "");
    if (!matrices.contains(folder.array)) {
        throw Error("{}; name one as FOLDER:SAMPLE, or several to latent-import: {}",
                    folder.array.empty() ? "it holds several samples" : "there is no such sample",
                    samples.empty() ? "there are none" : join(samples, ", "));
    }
    if (folder.array.empty()) {
        progress.note(fmt::format("{}: reading matrix.mtx, and skipping the samples {}",
                                  folder.describe(), listed(samples)));
    }
    return folder.array;
}

/// Calls `visit` on each line of a file that must have `count` of them.
void scan_names(const Path& path, Index count, std::string_view encoding,
                Callback<void(const Line&)> visit) {
    within(path.filename().string(), [&] {
        const store::Input input{store::Location(path)};
        Index lines = 0;
        Lines(Text(*input.file(), encoding), Separator::tab).scan([&](const Line& line) {
            visit(line);
            ++lines;
            return true;
        });
        if (lines != count)
            throw Error("it has {} where the matrix needs {}", counted(lines, "line"), count);
    });
}

}  // namespace

std::optional<AnnotatedArray> read_cell_ranger_folder(const store::Location& folder,
                                                      const ReadOptions& options,
                                                      Progress& progress) {
    const SampleFiles matrices = sample_files(folder.file, {"matrix"}, ".mtx");
    if (matrices.empty()) return {};
    const std::string sample = choose_sample(matrices, folder, progress);
    const Path& matrix = matrices.at(sample);
    const std::string name = matrix.filename();

    SampleFiles features = sample_files(folder.file, {"features", "genes"}, ".tsv");
    // The samples of a series may share one list.
    if (features.size() == 1 && !matrices.contains(features.begin()->first))
        features.emplace(sample, features.begin()->second);
    if (!features.contains(sample))
        throw Error("it has {}, but no features.tsv or genes.tsv to go with it", name);
    const SampleFiles barcodes = sample_files(folder.file, {"barcodes"}, ".tsv");
    if (!barcodes.contains(sample))
        throw Error("it has {}, but no barcodes.tsv to go with it", name);

    AnnotatedArray contents = within(name, [&] {
        return matrix_market_input.read({store::Input(store::Location(matrix)), options, progress})
            .transposed();
    });
    const std::string encoding = options.text.encoding_or_utf8();
    scan_names(features.at(sample), contents.values->columns(), encoding, [&](const Line& line) {
        contents.schema.columns.push_back(line[line.size() > 1 ? 1 : 0].text());
        contents.feature_types.push_back(line.size() > 2 ? line[2].text() : "");
    });
    Strings cells;
    scan_names(barcodes.at(sample), contents.values->rows(), encoding,
               [&](const Line& line) { cells.push_back(line[0].text()); });
    contents.rows.add("name", rows_of(Array::of(cells)));
    contents.is_sample = true;
    contents.from_text = true;
    return contents;
}

}  // namespace latent::formats
