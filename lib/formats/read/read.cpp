#include "formats/read/read.hpp"

#include <set>

#include "formats/format.hpp"
#include "formats/infer/class_table.hpp"
#include "formats/infer/roles.hpp"
#include "formats/read/cell_ranger_folder.hpp"
#include "formats/read/feature_types.hpp"
#include "formats/read/image/folder.hpp"
#include "formats/read/text_list.hpp"
#include "formats/read/text_table.hpp"
#include "formats/read/unsupported.hpp"
#include "formats/read/zsl_benchmark.hpp"
#include "store/layout.hpp"

namespace latent::formats {
namespace {

/// Nothing for a text table.
std::optional<AnnotatedArray> read_contents(const ReadRequest& request) {
    if (!request.options.splits.empty())
        return read_benchmark(request.input, request.options.splits);
    refuse_unsupported_format(request.file());
    for (const InputFormat* format : input_formats) {
        if (!format->matches(request)) continue;
        if (format->holds != Holds::named_arrays && !request.array().empty())
            throw Error("the file holds one array, which has no name");
        AnnotatedArray contents = format->read(request);
        contents.require_utf8(request.options.roles.drop);
        return contents;
    }
    refuse_unsupported_text(request.file(), request.options.text);
    return {};
}

std::optional<store::Document> read_native(const store::Input& input) {
    if (!store::hdf5::is_hdf5(*input.file())) return {};
    refuse_unsupported_format(*input.file());  // a tar archive looks like its first member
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

RawTable read_sheet(const store::Input& input, const ReadOptions& options, Progress& progress) {
    if (!input.location().array.empty())
        throw Error("a text table has no arrays; choose columns with latent-import --columns");
    return TextTable(*input.file(), options, progress).read(progress);
}

void refuse_text_options(const store::Location& location, const ReadOptions& options) {
    if (options.text != TextOptions())
        throw UsageError("{} is not a text table, so the options for text cannot apply",
                         location.describe());
}

void refuse_image_options(const store::Location& location, const ReadOptions& options) {
    if (options.images != ImageOptions())
        throw UsageError("{} is not a folder of images, so --resize and --grey cannot apply",
                         location.describe());
}

AnnotatedArray read_folder(const store::Location& location, const ReadOptions& options,
                           Progress& progress) {
    auto contents = read_cell_ranger_folder(location, progress);
    if (contents) {
        refuse_image_options(location, options);
    } else if (location.array.empty()) {
        contents = read_image_folder(location.file, options, progress);
    } else {
        throw Error("the directory holds no samples of Cell Ranger to choose from");
    }
    contents->require_utf8(options.roles.drop);
    return with_chosen_features(*contents, location, options, progress);
}

/// Carries out what `roles` says about the annotations, and gives what it says about the columns.
RoleOptions apply_to_annotations(RoleOptions roles, Annotations& rows, Strings& one_hot) {
    for (Strings* list : {&roles.one_hot, &roles.annotate, &roles.drop})
        *list = rejoin_names(*list, rows.names());
    const auto is_annotation = [&](const std::string& name) { return rows.find(name) != nullptr; };
    std::ranges::copy_if(roles.one_hot, std::back_inserter(one_hot), is_annotation);
    for (const auto& name : one_hot) {
        if (name == roles.label || position(roles.drop, name) ||
            (name == "label" && !roles.label.empty()))
            throw UsageError("column {} is given two roles", in_quotes(name));
    }
    std::erase_if(roles.one_hot, is_annotation);
    std::erase_if(roles.annotate, is_annotation);
    if (const Rows label = rows.find(roles.label)) {
        rows.remove(std::exchange(roles.label, ""));
        rows.add("label", label);
    }
    std::erase_if(roles.drop, [&](const std::string& name) {
        const bool annotation = is_annotation(name);
        rows.remove(name);
        return annotation;
    });
    return roles;
}

/// Gives the columns of `raw` their roles, beside any annotations that `document` has already.
store::Document with_sheet(store::Document document, const RawTable& raw,
                           const ReadOptions& options, Strings& one_hot, Progress& progress) {
    const RoleOptions roles = apply_to_annotations(options.roles, document.rows, one_hot);
    const Strings columns = assign_roles(raw, roles, options.expected_schema, document);
    one_hot.insert(one_hot.end(), columns.begin(), columns.end());
    for (const Annotation& entry : std::exchange(document.rows, {}))
        document.rows.add(entry.name, with_missing_marked(entry, options.missing, progress));
    if (options.ignore_signs && document.data) document.data->schema.signs.clear();
    document.import_options = raw.dialect;
    options.save(document.import_options);
    return document;
}

store::Document document_of(AnnotatedArray contents, const store::Location& location,
                            const ReadOptions& options, Strings& one_hot, Progress& progress) {
    refuse_text_options(location, options);
    if (options.transpose) contents = contents.transposed();
    RawTable raw = raw_table_of(contents.table());
    raw.numbers = options.missing.marked(raw.numbers);
    raw.only_features = !contents.infer_roles;
    store::Document document{location.describe()};
    document.rows = contents.rows;
    return with_sheet(document, raw, options, one_hot, progress);
}

/// One of our own files is left as it is, unless the options ask for a change.
store::Document reimported(const store::Document& native, const ReadRequest& request,
                           Strings& one_hot) {
    ReadOptions options = request.options;
    const store::Location& location = request.input.location();
    refuse_text_options(location, options);
    refuse_feature_types(location, options);
    if (options.roles == RoleOptions() && options.missing == MissingValues() &&
        !options.transpose && !options.ignore_signs)
        return native;
    if (options.missing == MissingValues())
        options.missing.except = MissingValues::load(native.import_options).except;
    const Table table = native.table();
    auto document = document_of({table.values, table.schema, native.rows}, location, options,
                                one_hot, request.progress);
    document.history = native.history;
    document.import_options = native.import_options;
    options.missing.save(document.import_options);
    if (!options.transpose) document.fingerprints = native.fingerprints;
    return document;
}

store::Document read_input(const ReadRequest& request, Strings& one_hot) {
    const auto& [input, options, progress] = request;
    const store::Location& location = input.location();
    refuse_image_options(location, options);
    if (const auto native = options.splits.empty() ? read_native(input) : std::nullopt)
        return reimported(*native, request, one_hot);
    if (const auto contents = read_contents(request)) {
        return document_of(with_chosen_features(*contents, location, options, progress), location,
                           options, one_hot, progress);
    }
    refuse_feature_types(location, options);
    const store::Document document{location.describe()};
    return with_sheet(document, read_sheet(input, options, progress), options, one_hot, progress);
}

bool is_folder(const store::Location& location) {
    std::error_code ignored;
    return !location.is_standard_input() && std::filesystem::is_directory(location.file, ignored);
}

/// Like within(), but "x.csv line 3, ..." reads better without a colon.
template <class Work>
auto naming(const store::Location& location, const Work& work) {
    try {
        return work();
    } catch (const Error& error) {
        const bool about_a_line = std::string_view(error.what()).starts_with("line ");
        throw Error("{}{} {}", location.describe(), about_a_line ? "" : ":", error.what());
    }
}

template <class Work>
auto reading(const store::Location& location, const Work& work) {
    return naming(location, [&] { return work(store::Input(location)); });
}

}  // namespace

store::Document read(const std::string& name, const ReadOptions& options, Progress& progress) {
    Strings one_hot;
    return read(name, options, progress, one_hot);
}

store::Document read(const std::string& name, const ReadOptions& options, Progress& progress,
                     Strings& one_hot) {
    one_hot.clear();
    const store::Location location(name);
    return naming(location, [&] {
        if (is_folder(location) && options.splits.empty())
            return document_of(read_folder(location, options, progress), location, options, one_hot,
                               progress);
        return read_input({store::Input(location), options, progress}, one_hot);
    });
}

store::Document read_lazily(const std::string& name, Callback<ExpectedSchema()> expected_schema,
                            Progress& progress) {
    const store::Location location(name);
    if (is_folder(location)) return read(name, {.expected_schema = expected_schema()}, progress);
    const auto input = naming(location, [&] { return store::Input(location); });
    if (auto native = naming(location, [&] { return read_native(input); })) return *native;
    const ReadOptions options{.expected_schema = expected_schema()};
    Strings one_hot;
    return naming(location, [&] { return read_input({input, options, progress}, one_hot); });
}

store::Document read_class_table(const std::string& name, Progress& progress) {
    return reading(store::Location(name), [&](const store::Input& input) {
        if (const auto native = read_native(input)) return class_table(*native, progress);
        auto contents = read_benchmark_classes(input, progress);
        if (!contents) contents = read_contents({input, {}, progress});
        if (contents) {
            return class_table({.name = input.location().describe(),
                                .data = contents->table(),
                                .rows = contents->rows},
                               progress);
        }
        return class_table(read_sheet(input, {}, progress), input.location().describe(), progress);
    });
}

Rows read_list(const std::string& name, const std::string& entry, std::optional<Index> rows,
               std::string_view encoding, Index columns) {
    return reading(store::Location(name), [&](const store::Input& input) {
        Progress silent;
        const auto contents = read_contents({input, {}, silent});
        const Rows list =
            contents ? contents->values : read_text_list(input, entry, rows, encoding);
        const Index count = element_count(list->shape());
        if (list->columns() != 1 && list->rows() != 1) {
            throw Error("the array is {}, not one value for each row", describe(list->shape()));
        }
        if (rows && count != *rows) {
            throw Error("it has {} for {}{}", counted(count, "value"), counted(*rows, "row"),
                        count == columns ? "; it would fit the input after --transpose" : "");
        }
        return list->shape().size() == 1 ? list : rows_of(list->all().reshaped({count}));
    });
}

Rows with_missing_marked(const Annotation& entry, const MissingValues& missing,
                         Progress& progress) {
    if (is_identifier_name(entry.name)) return entry.values;
    if (entry.values->type() != Type::text) return missing.marked(entry.values);
    std::set<std::string> words;
    for_each_name(*entry.values, [&](Index /*row*/, const std::string& text) {
        if (!text.empty() && missing.is_missing_text(text)) words.insert(text);
    });
    if (words.empty()) return entry.values;
    progress.note(fmt::format("column {}: taking {} as missing; see latent-import --not-missing",
                              in_quotes(entry.name), listed(Strings(words.begin(), words.end()))));
    return missing.marked(entry.values);
}

}  // namespace latent::formats
