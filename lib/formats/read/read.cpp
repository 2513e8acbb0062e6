#include "formats/read/read.hpp"

#include <filesystem>

#include "formats/infer/class_table.hpp"
#include "formats/input_format.hpp"
#include "formats/read/excel/sheet.hpp"
#include "formats/read/feature_types.hpp"
#include "formats/read/text_list.hpp"
#include "formats/read/text_table.hpp"
#include "formats/read/unsupported.hpp"
#include "store/layout.hpp"
#include "store/umap.hpp"

namespace latent::formats {
namespace {

/// Nothing for a text table or a workbook.
std::optional<AnnotatedArray> read_array(const ReadRequest& request) {
    if (excel::is_workbook(request.input)) return {};
    for (const InputFormat* format : input_formats) {
        if (!format->matches(request)) continue;
        if (!format->has_named_arrays && !request.array().empty())
            throw Error("the file holds one array, which has no name");
        AnnotatedArray contents = format->read(request);
        require_utf8(contents, request.options.roles.drop);
        return contents;
    }
    refuse_unsupported_text(request.file(), request.options.text);
    return {};
}

std::optional<store::Document> read_native(const store::Input& input) {
    if (!store::hdf5::is_hdf5(*input.file())) return {};
    const auto root = store::hdf5::Node::open(input.path());
    if (!store::is_document(root)) return {};
    auto document = store::read_document(root, input.location().describe());
    if (input.location().array.empty()) return document;

    // One array becomes the data. It keeps the annotations if it has a row for each.
    const auto path = '/' + replace_all(input.location().array, "/", "");
    Progress silent;
    store::Document part{document.name, hdf5_input.read({input, {}, silent}).table()};
    if (path == "/data") part.data = document.data;
    if (path.starts_with("/embedding"))
        part.data->schema.columns = latent_columns(part.data->schema.width());
    if (!path.starts_with("/model")) part.rows = document.rows;
    part.history = document.history;
    return part;
}

RawTable read_text(const store::Input& input, const ReadOptions& options, Progress& progress) {
    if (excel::is_workbook(input)) {
        if (options.text.separator || !(options.text.encoding.empty() || options.encoding_is_used))
            throw UsageError("--separator and --encoding cannot apply to an Excel workbook");
        const Lines sheet = excel::read_sheet(excel::Workbook(input), input.location().array,
                                              options.text, progress);
        return TextTable(sheet, options, progress).read(progress);
    }
    if (!input.location().array.empty())
        throw Error("a text table has no arrays; choose columns with latent-import --columns");
    return TextTable(*input.file(), options, progress).read(progress);
}

AnnotatedArray read_folder(const store::Location& location, const ReadOptions& options,
                           Progress& progress) {
    options.refuse_compensation(location.describe());
    auto contents = read_cell_ranger_folder(location, options, progress);
    if (contents) {
        options.refuse_image_options(location.describe());
    } else if (location.array.empty()) {
        contents = read_image_folder(location.file, options, progress);
    } else {
        throw Error("the directory holds no samples of Cell Ranger to choose from");
    }
    require_utf8(*contents, options.roles.drop);
    return with_chosen_features(*contents, location, options, progress);
}

/// A latent-tools file is left as it is, unless the options ask for a change.
ReadResult reimported(const store::Document& native, ReadOptions options, Progress& progress) {
    options.refuse_text_options(native.name);
    options.refuse_feature_types(native.name);
    if (options.roles == RoleOptions() && options.missing == MissingValues() &&
        !options.transpose && !options.ignore_signs)
        return {native};
    if (options.missing == MissingValues())
        options.missing.except = MissingValues::load(native.import_options).except;
    ReadResult result;
    if (native.has_table() || !native.stages.empty() || options.transpose) {
        const Table table = native.table();
        result =
            to_document(native.name, {table.values, table.schema, native.rows}, options, progress);
    } else {
        result = to_document({.name = native.name, .rows = native.rows}, raw_table_of({}), options,
                             progress);
    }
    store::drop_umap_of_other_columns(result.document, native, progress);
    result.document.history = native.history;
    result.document.import_options = native.import_options;
    options.missing.save(result.document.import_options);
    if (!options.transpose) result.document.fingerprints = native.fingerprints;
    return result;
}

/// Any file but a latent-tools file.
ReadResult read_foreign(const ReadRequest& request) {
    const auto& [input, options, progress] = request;
    if (auto contents =
            options.splits.empty() ? read_array(request) : read_benchmark(input, options.splits)) {
        contents = with_chosen_features(*contents, input.location(), options, progress);
        return to_document(request.name(), *contents, options, progress);
    }
    options.refuse_feature_types(request.name());
    return to_document({request.name()}, read_text(input, options, progress), options, progress);
}

bool is_folder(const store::Location& location) {
    std::error_code ignored;
    return !location.is_standard_input() && std::filesystem::is_directory(location.file, ignored);
}

/// Like within(), but "x.csv line 3, ..." reads better without a colon.
template <class Work>
auto with_location(const store::Location& location, const Work& work) {
    try {
        return work();
    } catch (const Error& error) {
        const bool about_a_line = std::string_view(error.what()).starts_with("line ");
        throw Error("{}{} {}", location.describe(), about_a_line ? "" : ":", error.what());
    }
}

store::Input open_supported(const store::Location& location) {
    store::Input input(location);
    refuse_unsupported_format(*input.file());
    return input;
}

}  // namespace

ReadResult read_with_one_hot(const std::string& name, const ReadOptions& options,
                             Progress& progress) {
    const store::Location location(name);
    return with_location(location, [&] {
        if (is_folder(location) && options.splits.empty())
            return to_document(location.describe(), read_folder(location, options, progress),
                               options, progress);
        const store::Input input(location);
        options.refuse_image_options(location.describe());
        if (!fcs_input.matches({input, options, progress}))
            options.refuse_compensation(location.describe());
        if (options.splits.empty()) {
            // First, since a tar archive looks like its first member.
            refuse_unsupported_format(*input.file());
            if (const auto native = read_native(input))
                return reimported(*native, options, progress);
        }
        return read_foreign({input, options, progress});
    });
}

store::Document read(const std::string& name, const ReadOptions& options, Progress& progress) {
    return read_with_one_hot(name, options, progress).document;
}

store::Document read_lazily(const std::string& name, Callback<ExpectedSchema()> expected_schema,
                            Progress& progress) {
    const store::Location location(name);
    if (is_folder(location)) return read(name, {.expected_schema = expected_schema()}, progress);
    const auto input = with_location(location, [&] { return open_supported(location); });
    if (auto native = with_location(location, [&] { return read_native(input); })) return *native;
    const ReadOptions options{.expected_schema = expected_schema()};
    return with_location(location, [&] {
        return read_foreign({input, options, progress}).document;
    });
}

store::Document read_class_table(const std::string& name, Progress& progress) {
    const store::Location location(name);
    return with_location(location, [&] {
        const store::Input input = open_supported(location);
        if (const auto native = read_native(input)) return class_table(*native, progress);
        auto contents = read_benchmark_classes(input, progress);
        if (!contents) contents = read_array({input, {}, progress});
        if (!contents)
            return class_table(read_text(input, {}, progress), location.describe(), progress);
        return class_table(
            {.name = location.describe(), .data = contents->table(), .rows = contents->rows},
            progress);
    });
}

Rows read_list(const std::string& name, const std::string& entry, std::optional<Index> rows,
               std::string_view encoding, Index columns) {
    const store::Location location(name);
    return with_location(location, [&] {
        const store::Input input = open_supported(location);
        Progress silent;
        const ReadOptions options{.text = {.encoding = std::string(encoding)}};
        const auto contents = read_array({input, options, silent});
        const Rows list =
            contents ? contents->values : read_text_list(input, entry, rows, encoding);
        const Index count = element_count(list->shape());
        if (list->columns() != 1 && list->rows() != 1)
            throw Error("the array is {}, not one value for each row", describe(list->shape()));
        if (rows && count != *rows) {
            throw Error("it has {} for {}{}", counted(count, "value"), counted(*rows, "row"),
                        count == columns ? "; it would fit the input after --transpose" : "");
        }
        return list->shape().size() == 1 ? list : rows_of(list->all().reshaped({count}));
    });
}

}  // namespace latent::formats
