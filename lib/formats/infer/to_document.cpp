#include "formats/infer/to_document.hpp"

#include <filesystem>
#include <set>

#include "store/io/input.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

enum class Role { undecided, feature, annotation, one_hot, label, dropped };

std::vector<Role> requested_roles(const RoleOptions& options, const Strings& names) {
    std::vector<Role> roles(names.size(), Role::undecided);
    const auto assign = [&](const Strings& entries, Role role) {
        for (const Index column : look_up(rejoin_names(entries, names), names)) {
            if (roles[column] != Role::undecided && roles[column] != role)
                throw UsageError("column {} is given two roles", in_quotes(names[column]));
            roles[column] = role;
        }
    };
    if (std::error_code ignored;
        !position(names, options.label) && !parse_integer(options.label) &&
        std::filesystem::is_regular_file(store::Location(options.label).file, ignored))
        throw Error("there is no column {}; for a file of labels, use --labels",
                    in_quotes(options.label));
    if (!options.label.empty()) assign({options.label}, Role::label);
    if (std::ranges::count(roles, Role::label) > 1) throw UsageError("--label takes one column");
    assign(options.columns, Role::feature);
    assign(options.annotate, Role::annotation);
    assign(options.one_hot, Role::one_hot);
    assign(options.drop, Role::dropped);
    return roles;
}

void choose_label(const Strings& names, std::vector<Role>& roles) {
    if (std::ranges::count(roles, Role::label) > 0) return;
    for (const auto& wanted : store::label_names) {
        for (std::size_t j = 0; j < names.size(); ++j) {
            if (roles[j] != Role::undecided || lowercase(names[j]) != wanted) continue;
            roles[j] = Role::label;
            return;
        }
    }
}

void apply_expected_schema(const RawTable& raw, const ExpectedSchema& expected_schema,
                           std::vector<Role>& roles) {
    const Strings& names = raw.schema.columns;
    const auto places = find_columns(names, expected_schema.features);
    const std::set features(places.begin(), places.end());
    const std::set set_aside(expected_schema.set_aside.begin(), expected_schema.set_aside.end());
    const bool wants_label = set_aside.contains("label");
    const bool by_position = are_unnamed(names) || are_unnamed(expected_schema.features);
    const bool by_name = !by_position || positions_identify(names, expected_schema.features);
    const bool all_needed =
        std::ranges::count_if(raw.columns, may_be_feature) == std::ssize(places);
    for (std::size_t j = 0; j < names.size(); ++j) {
        if (roles[j] != Role::undecided) continue;
        if (by_position && all_needed ? may_be_feature(raw.columns[j])
                                      : by_name && features.contains(static_cast<Index>(j))) {
            roles[j] = Role::feature;
        } else if (set_aside.contains(names[j]) && !(wants_label && is_label_name(names[j]))) {
            roles[j] = Role::annotation;
        }
    }
}

/// Applies the `roles` that name existing annotations, and returns the rest.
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

/// Puts the features of `raw` in the document's data, and its other columns in /rows, beside any
/// annotations that are there. Returns the names of all that `given.one_hot` chose.
Strings assign_roles(const RawTable& raw, const RoleOptions& given,
                     const ExpectedSchema& expected_schema, store::Document& document) {
    Strings one_hot;
    const RoleOptions options = apply_to_annotations(given, document.rows, one_hot);
    const Strings& names = raw.schema.columns;
    auto roles = requested_roles(options, names);
    apply_expected_schema(raw, expected_schema, roles);
    const Role unlisted_feature = options.columns.empty() ? Role::feature : Role::dropped;
    if (raw.only_features) std::ranges::replace(roles, Role::undecided, unlisted_feature);
    choose_label(names, roles);

    Schema schema = raw.schema.with_columns({});
    std::vector<Index> features;
    std::vector<Index> aside;
    for (Index j = 0; j < std::ssize(names); ++j) {
        const RawTable::Column& column = raw.columns[j];
        if (roles[j] == Role::undecided) {
            const bool feature = is_default_feature(column) && !is_result(column.name, names);
            roles[j] = feature ? unlisted_feature : Role::annotation;
            if (column.empty_unnamed) roles[j] = Role::dropped;
        }
        if (roles[j] == Role::one_hot) one_hot.push_back(column.name);
        if (roles[j] != Role::feature && roles[j] != Role::dropped) aside.push_back(j);
        if (roles[j] != Role::feature) continue;
        if (!column.parse_error.empty()) throw Error("{}", column.parse_error);
        features.push_back(j);
        schema.columns.push_back(column.name);
    }
    const Shape& image = raw.schema.image_shape;
    if (!image.empty() && features == first_indices(element_count(image)))
        schema.image_shape = image;
    if (!features.empty()) document.data = {with_columns(raw.numbers, features), schema};

    const auto values = raw.annotations(aside);
    Rows label;
    for (std::size_t i = 0; i < aside.size(); ++i) {
        if (roles[aside[i]] == Role::label) {
            label = values[i];
        } else {
            document.rows.add(names[aside[i]], values[i]);
        }
    }
    if (const auto at = position(names, "label"); label && at && roles[*at] == Role::one_hot)
        throw UsageError(
            "--one-hot cannot take the column \"label\" while another holds the labels");
    if (label) document.rows.add("label", label);
    return one_hot;
}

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
        document.import_options.arrays["column_order"] = Array::of(raw.schema.columns);
    return {std::move(document), one_hot};
}

ReadResult to_document(const std::string& name, AnnotatedArray contents, ReadOptions options,
                       Progress& progress) {
    options.encoding_is_used |= contents.from_text;
    options.refuse_text_options(name);
    if (options.transpose) contents = contents.transposed();
    if (contents.is_sample && !options.sample.empty())
        contents.rows.add("sample", constant_rows(options.sample, {contents.values->rows()}));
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
