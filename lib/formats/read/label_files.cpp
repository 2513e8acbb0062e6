#include "formats/read/import.hpp"

#include <filesystem>
#include <set>

#include "store/io/input.hpp"
#include "store/spill_files.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

/// "data/cats.csv.gz" → "cats"
std::string label_of_file(const std::string& input) {
    const store::Location location(input);
    auto path = std::filesystem::absolute(location.file).lexically_normal();
    if (location.is_standard_input() || std::filesystem::is_other(path))
        throw UsageError("--label-from-filename needs files, and {} is a pipe",
                         location.describe());
    if (std::filesystem::is_directory(path))
        return location.array.empty() ? (path / "").parent_path().filename().string()
                                      : location.array;
    if (path.extension() == ".gz") path = path.stem();
    return path.stem().string() + (location.array.empty() ? "" : ':' + location.array);
}

}  // namespace

void add_lists(const ImportOptions& options, const std::vector<store::Document>& parts,
               store::Document& whole, Progress& progress) {
    Strings entries;
    std::map<std::string, Strings> files;
    if (!options.labels.empty()) files[entries.emplace_back("label")] = options.labels;
    for (const auto& list : options.lists) {
        const auto entry = list.substr(0, list.find('='));
        if (!files.contains(entry)) entries.push_back(entry);
        files[entry].push_back(list.substr(entry.size() + 1));
    }
    store::SpillFiles spill_files;
    for (const auto& entry : entries) {
        const Strings& names = files[entry];
        std::vector<Rows> pieces;
        for (std::size_t i = 0; i < names.size(); ++i) {
            std::optional<Index> rows;
            if (names.size() == 1) rows = whole.row_count();
            if (names.size() == parts.size()) rows = parts[i].row_count();
            // Transposed, an array has as many rows as its last dimension.
            const Index across =
                parts[names.size() == parts.size() ? i : 0].table().values->shape().back();
            pieces.push_back(
                read_list(names[i], entry, rows, options.read.text.encoding_or_utf8(), across));
            spill_files.spill_if_needed(pieces.back());
        }
        const Rows values = stacked(pieces);
        if (values->rows() != whole.row_count()) {
            throw Error("{} have {} for {}", listed(names), counted(values->rows(), "value"),
                        counted(whole.row_count(), "row"));
        }
        whole.rows.add(entry, with_missing_marked({entry, values}, options.read.missing, progress));
    }
}

Rows labels_of_files(const Strings& inputs, const std::vector<store::Document>& parts,
                     Progress& progress) {
    Strings labels;
    std::set<std::string> seen;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const std::string label = label_of_file(inputs[i]);
        if (!seen.insert(label).second)
            progress.warn(fmt::format("{} shares the label {} with an earlier input", inputs[i],
                                      in_quotes(label)));
        labels.insert(labels.end(), parts[i].row_count(), label);
    }
    return rows_of(Array::of(labels));
}

}  // namespace latent::formats
