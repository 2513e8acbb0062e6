#include "formats/export.hpp"

#include "formats/delimited.hpp"
#include "formats/h5ad_write.hpp"
#include "formats/into.hpp"
#include "formats/npy.hpp"
#include "formats/npz_write.hpp"
#include "store/hdf5.hpp"
#include "table/selection.hpp"

namespace latent::formats {
namespace {

Parts choose_columns(const Parts& parts, const Strings& wanted) {
    Parts chosen;
    for (const auto& name : wanted) {
        const auto owner = std::ranges::find_if(
            parts, [&](const Part& part) { return part.table.column(name) != nullptr; });
        if (owner == parts.end()) {
            throw Error("there is no column {}; there are {}", in_quotes(name),
                        listed(columns_of(parts)));
        }
        if (std::ranges::count(wanted, name) > 1)
            throw UsageError("--columns names {} twice", in_quotes(name));
        chosen.push_back({(owner->is_per_row() ? "rows" : owner->path) + '/' + name,
                          {owner->table.column(name), {{name}}}});
    }
    return chosen;
}

/// What the options ask for, or if they ask for nothing, the parts that are `usual`.
Parts choose_parts(const store::Document& document, const ExportOptions& options,
                   Callback<bool(const Part&)> usual, std::string_view usual_name) {
    const std::string wanted = options.array.substr(options.array.starts_with('/') ? 1 : 0);
    const auto is_wanted = [&](const Part& part) {
        if (wanted.empty()) return options.columns.empty() ? usual(part) : part.is_per_row();
        return part.path == wanted || (wanted == "rows" && part.is_annotation());
    };
    Parts parts;
    Strings paths;
    for (const Part& part : parts_of(document)) {
        paths.push_back(part.path);
        if (is_wanted(part)) parts.push_back(part);
    }
    if (parts.empty()) {
        throw Error("{} has no {}; name one of these with --array: {}", document.name,
                    wanted.empty() ? std::string(usual_name) : "array " + in_quotes(wanted),
                    join(paths, ", "));
    }
    return options.columns.empty() ? parts : choose_columns(parts, options.columns);
}

bool belongs_in_table(const Part& part) {
    return part.is_per_row() && part.path != "embedding_logvar";
}

/// Single columns side by side.
Rows as_one_array(const Parts& parts) {
    if (parts.size() == 1) return parts[0].table.values;
    std::vector<Rows> columns;
    for (const auto& [path, table] : parts) {
        if (table.values->type() == Type::text)
            throw Error("column {} is text, which cannot share a .npy array; write a .npz file",
                        in_quotes(table.schema.columns[0]));
        columns.push_back(table.values);
    }
    return side_by_side(columns);
}

void export_arrays(const store::Output& output, const store::Document& document,
                   const ExportOptions& options, Progress& progress) {
    const Parts parts = choose_parts(
        document, options, [](const Part& /*part*/) { return true; }, "rows");
    Strings paths;
    for (const Part& part : parts) paths.push_back(part.path);
    progress.note(fmt::format("{}: {}, {} ({})", document.name,
                              counted(document.row_count(), "row"),
                              counted(std::ssize(paths), "array"), listed(paths)));
    if (options.format == ExportFormat::npz) return write_npz(output, parts);
    write_h5ad(output, document, parts);
}

void export_table(const store::Output& output, const store::Document& document,
                  const ExportOptions& options, Progress& progress) {
    const bool npy = options.format == ExportFormat::npy;
    const auto is_matrix = [&](const Part& part) {
        return part.path == (document.data ? "data" : "embedding");
    };
    const Parts parts = npy ? choose_parts(document, options, is_matrix, "data or embedding")
                            : choose_parts(
                                  document, options,
                                  [](const Part& part) { return belongs_in_table(part); }, "rows");
    const Strings columns = columns_of(parts);
    progress.note(fmt::format("{}: {}, {} ({})", document.name,
                              counted(parts[0].table.values->rows(), "row"),
                              counted(std::ssize(columns), "column"), listed(columns)));
    if (npy) return write_npy(output, *as_one_array(parts));
    std::vector<Table> tables;
    for (const Part& part : parts) tables.push_back(part.table);
    write_delimited(output, tables, options.format == ExportFormat::csv ? ',' : '\t');
}

/// A copy keeps its format, so its name must not promise another.
void check_name_of_copy(const store::Output& output, const std::string& original, bool hdf5) {
    const auto extension = store::extension_of(output.target().value_or(""));
    const Strings wrong = hdf5 ? Strings{".csv", ".tsv", ".txt"} : Strings{".h5ad", ".h5"};
    if (position(wrong, extension) ||
        position(Strings{".npy", ".npz", ".gz", ".xlsx"}, extension)) {
        throw UsageError("a copy of {} is {}, so its name cannot end in {}", original,
                         hdf5 ? "an .h5ad file" : "plain text", extension);
    }
}

}  // namespace

ExportFormat format_for(const std::string& path) {
    const auto extension = lowercase(std::filesystem::path(path).extension().string());
    if (extension.empty()) return ExportFormat::csv;
    if (const auto format = parse_choice<ExportFormat>(extension.substr(1))) return *format;
    throw UsageError("cannot tell the format from the extension {}; give --format", extension);
}

void export_document(const store::Output& output, const store::Document& document,
                     const ExportOptions& options, Progress& progress) {
    const bool container =
        options.format == ExportFormat::npz || options.format == ExportFormat::h5ad;
    (container ? export_arrays : export_table)(output, document, options, progress);
}

void export_into(const store::Output& output, const store::Document& document,
                 const std::string& original, const ExportOptions& options, Progress& progress) {
    const store::Location location(original);
    if (!location.array.empty()) throw UsageError("--into takes a whole file, not FILE:ARRAY");
    const auto input = within(location.describe(), [&] { return store::Input(location); });
    const bool hdf5 = store::hdf5::is_hdf5(*input.file());
    check_name_of_copy(output, location.describe(), hdf5);

    const auto is_result = [&](const Part& part) {
        return part.path != "data" && (hdf5 ? part.is_per_row() : belongs_in_table(part));
    };
    const Parts parts = choose_parts(document, options, is_result, "results for its rows");
    if (!parts[0].is_per_row())
        throw UsageError("--into adds a value to each row, which {} does not have", options.array);
    (hdf5 ? add_to_h5ad : add_to_text)(output, input, document, parts, progress);
}

}  // namespace latent::formats
