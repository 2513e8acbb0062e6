#include "formats/infer/to_document.hpp"

#include <set>

namespace latent::formats {
namespace {

ExpectedSchema without_features(const RawTable& raw) {
    ExpectedSchema expected{.set_aside = {"label"}};
    for (const RawTable::Column& column : raw.columns) {
        if (!column.empty_unnamed) expected.set_aside.push_back(column.name);
    }
    return expected;
}

}  // namespace

ReadResult to_document(store::Document document, const RawTable& raw, const ReadOptions& options,
                       Progress& progress) {
    const bool beside_text = !options.text_column.empty() && !raw.only_features;
    const Strings one_hot =
        assign_roles(raw, options.roles,
                     beside_text ? without_features(raw) : options.expected_schema, document);
    MissingValues missing = options.missing;
    std::ranges::copy(options.expected_schema.not_missing, std::back_inserter(missing.except));
    const auto text = beside_text ? document.find_column(options.text_column) : std::nullopt;
    for (const Annotation& entry : std::exchange(document.rows, {})) {
        const bool as_typed = text && text->name == entry.name;
        document.rows.add(entry.name,
                          as_typed ? entry.values : with_missing_marked(entry, missing, progress));
    }
    if (options.ignore_signs && document.data) document.data->schema.signs.clear();
    document.import_options = raw.dialect;
    options.save(document.import_options);
    missing.save(document.import_options);
    if (!raw.only_features && !document.rows.empty())
        document.import_options.arrays["column_order"] = Array::of(raw.names());
    return {std::move(document), one_hot};
}

ReadResult to_document(const std::string& name, AnnotatedArray contents, ReadOptions options,
                       Progress& progress) {
    options.refuse_text_options(name);
    if (options.transpose) contents = contents.transposed();
    RawTable raw = raw_table_of(contents.table());
    raw.numbers = options.missing.marked(raw.numbers);
    raw.only_features = !contents.infer_roles;
    std::ranges::copy(contents.set_aside, std::back_inserter(options.expected_schema.set_aside));
    return to_document({.name = name, .rows = contents.rows}, raw, options, progress);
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
