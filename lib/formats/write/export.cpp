#include "formats/write/export.hpp"

#include <unordered_map>

#include "formats/infer/roles.hpp"
#include "formats/read/fcs/data_set.hpp"
#include "formats/read/text_table.hpp"
#include "formats/write/into.hpp"
#include "formats/write/output_format.hpp"
#include "formats/zip.hpp"
#include "store/hdf5/hdf5.hpp"
#include "store/io/output_name.hpp"
#include "table/cache.hpp"

namespace latent::formats {
namespace {

const Strings text_extensions{".csv", ".tsv", ".txt"};

const OutputFormat& format_of(const ExportOptions& options) {
    return *output_formats.at(static_cast<std::size_t>(options.format.value()));
}

Parts choose_columns(const Parts& parts, const Strings& entries) {
    const Strings wanted = rejoin_names(entries, columns_of(parts));
    std::unordered_map<std::string_view, Index> unfound;  // with their places among the chosen
    for (const auto& name : wanted) {
        if (!unfound.emplace(name, std::ssize(unfound)).second)
            throw UsageError("--columns names {} twice", in_quotes(name));
    }
    Parts chosen(wanted.size());
    for (const Part& part : parts) {
        std::vector<Index> columns;
        std::vector<Index> places;
        for (Index j = 0; j < part.table.schema.width(); ++j) {
            const auto found = unfound.extract(part.table.schema.columns[j]);
            if (!found) continue;
            columns.push_back(j);
            places.push_back(found.mapped());
        }
        for (auto place = places.begin();
             const Rows& values : separate_columns(part.table.values, columns)) {
            const std::string& name = wanted[*place];
            chosen[*place++] = {(part.is_per_row() ? "rows" : part.path) + '/' + name,
                                {values, {{name}}}};
        }
    }
    for (const auto& name : wanted) {
        if (unfound.contains(name))
            throw Error("there is no column {}; there are {}", in_quotes(name),
                        listed(columns_of(parts)));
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

Parts parts_for(Container container, const store::Document& document,
                const ExportOptions& options) {
    const auto is_usual = [&](const Part& part) {
        if (container == Container::one_array)
            return part.path == (document.data ? "data" : "embedding");
        return container == Container::named_arrays || belongs_in_table(part);
    };
    const Parts parts =
        choose_parts(document, options, is_usual,
                     container == Container::one_array ? "data or embedding" : "rows");
    const bool reorder = container == Container::table && !document.feature_order.empty() &&
                         options.array.empty() && options.columns.empty();
    return reorder ? in_feature_order(parts, document.feature_order) : parts;
}

/// Those `given`, and else those with which the table was imported. Of a table that is now written
/// in another way, only the missing values and the column of text are still known.
ReadOptions options_for(const store::Input& original, const ReadOptions& given,
                        const store::Document& document, Progress& progress) {
    Record how = document.import_options;
    const auto signature = how.values["layout_signature"];
    if (signature != Record::Value(layout_signature(*original.file()))) {
        ReadOptions earlier = ReadOptions::load(std::exchange(how, {}));
        earlier.text = {};
        earlier.save(how);
    }
    given.save(how);
    ReadOptions options = ReadOptions::load(how);
    if (options.text != given.text) {
        progress.note(
            fmt::format("reading {} with the options that latent-import was given; to change one, "
                        "give it here, such as --skip 0",
                        original.location().describe()));
    }
    return options;
}

/// Opens the file for --into, which would take any format but HDF5 for text.
store::Input open_original(const store::Location& location) {
    store::Input input(location);
    if (is_zip(*input.file()))
        throw Error(
            "it is an Excel workbook or another zip archive, which --into cannot add to; save the "
            "sheet as CSV, fit that, and add to it");
    if (fcs::has_header(*input.file(), 0))
        throw Error(
            "it is an FCS file, which --into cannot add to; write its events to a .csv file with "
            "latent-export, and add to that");
    return input;
}

void export_into(const store::Output& output, const store::Document& document,
                 const ExportOptions& options, Progress& progress) {
    const store::Location location(options.original);
    const auto input = within(location.describe(), [&] { return open_original(location); });
    if (!location.array.empty()) throw UsageError("--into takes a whole file, not FILE:ARRAY");
    const bool hdf5 = store::hdf5::is_hdf5(*input.file());
    store::require_matching_extension(output.name(), hdf5 ? "h5ad" : "csv");  // as the original

    const auto is_result = [&](const Part& part) {
        if (part.is_annotation() && position(document.feature_order, part.table.schema.columns[0]))
            return false;
        return part.path != "data" && (hdf5 ? part.is_per_row() : belongs_in_table(part));
    };
    const Parts parts = choose_parts(document, options, is_result, "results for its rows");
    if (!parts[0].is_per_row())
        throw UsageError("--into adds a value to each row, which {} does not have", options.array);
    if (hdf5) options.read.refuse_text_options(location.describe());
    const ReadOptions read = options_for(input, options.read, document, progress);
    (hdf5 ? add_to_h5ad : add_to_text)(
        output, {input, document, parts, read, options.ignore_features, progress});
}

}  // namespace

void note_unused_data(const IntoRequest& request) {
    const auto is_data = [](const Part& part) { return part.path.starts_with("data"); };
    if (!request.document.data || std::ranges::any_of(request.parts, is_data)) return;
    request.progress.note(fmt::format(
        "the copy keeps its own values, also missing ones; for the data of {}, leave out --into",
        request.document.name));
}

Strings names(ExportFormat /*tag*/) {
    Strings all;
    for (const OutputFormat* format : output_formats) all.emplace_back(format->name);
    return all;
}

store::Content choose_format(ExportOptions& options, const std::string& path) {
    if (!options.original.empty())
        return position(text_extensions, store::extension_of(options.original))
                   ? store::Content::text
                   : store::Content::binary;
    if (!options.format) options.format = store::format_by_extension<ExportFormat>(path);
    if (!options.format) {
        store::require_matching_extension(path, "csv");  // no --format would make it right
        throw UsageError("cannot tell the format from the extension {}; give --format",
                         store::extension_of(path));
    }
    store::require_matching_extension(path, format_of(options).name);
    return format_of(options).content;
}

void export_document(const store::Output& output, const store::Document& document,
                     const ExportOptions& options, Progress& progress) {
    if (!options.original.empty()) return export_into(output, document, options, progress);
    const OutputFormat& format = format_of(options);
    const Parts parts = parts_for(format.container, document, options);
    const bool arrays = format.container == Container::named_arrays;
    Strings paths;
    for (const Part& part : parts) paths.push_back(part.path);
    const Strings items = arrays ? paths : columns_of(parts);
    progress.note(
        fmt::format("{}: {}, {} ({})", document.name,
                    counted(arrays ? document.row_count() : parts[0].table.values->rows(), "row"),
                    counted(std::ssize(items), arrays ? "array" : "column"), listed(items)));
    format.write(output, document, parts);
}

}  // namespace latent::formats
