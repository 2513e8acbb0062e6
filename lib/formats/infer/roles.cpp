#include "formats/infer/roles.hpp"

#include <cctype>
#include <filesystem>
#include <functional>
#include <set>
#include <unordered_map>

#include "store/io/input.hpp"
#include "table/cache.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

enum class Role { undecided, feature, annotation, one_hot, label, dropped };

const Strings result_names{"cluster",    "cluster_pinned", "component", "prediction",
                           "confidence", "log_likelihood", "elbo",      "adjusted_elbo",
                           "anomaly",    "umap_x",         "umap_y"};

/// "orderDate_2" → order, date, 2
Strings words_of(std::string_view name) {
    std::string spaced;
    for (std::size_t i = 0; i < name.size(); ++i) {
        const auto c = static_cast<unsigned char>(name[i]);
        if (i > 0 && std::isupper(c) && std::islower(static_cast<unsigned char>(name[i - 1])))
            spaced += ' ';
        spaced += c < 0x80 && !std::isalnum(c) ? ' ' : name[i];
    }
    Strings words = split(lowercase(spaced), ' ');
    std::erase(words, "");
    return words;
}

/// Of a number or a range of them.
IndexRange numbered_columns(const std::string& entry, const Strings& names) {
    const Index width = std::ssize(names);
    const auto dash = entry.find('-', 1);
    auto first = parse_integer(entry.substr(0, dash));
    auto last = dash == std::string::npos ? first : parse_integer(entry.substr(dash + 1));
    if (!first || !last)
        throw Error("there is no column {}; there are {}", in_quotes(entry), listed(names));
    for (auto* number : {&*first, &*last}) *number += *number < 0 ? width : -1;
    if (*first < 0 || *first > *last || *last >= width)
        throw Error("there is no column {}; they are numbered from 1 to {}", entry, width);
    return {*first, *last + 1 - *first};
}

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

bool may_be_feature(const RawTable::Column& column) {
    return column.numeric && !column.empty_unnamed && !column.row_names &&
           !is_label_name(column.name) && !is_identifier_name(column.name);
}

void apply_expected_schema(const RawTable& raw, const Strings& names,
                           const ExpectedSchema& expected_schema, std::vector<Role>& roles) {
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

}  // namespace

Strings RawTable::names() const {
    Strings result;
    for (const auto& column : columns) result.push_back(column.name);
    return result;
}

RawTable raw_table_of(const Table& table) {
    RawTable raw{{}, table.values, table.schema};
    for (const auto& name : table.schema.columns) raw.columns.push_back({name});
    raw.annotations = std::bind_front(separate_columns, table.values);
    return raw;
}

std::vector<Index> look_up(const Strings& entries, const Strings& names) {
    std::unordered_map<std::string_view, Index> places;
    for (Index j = 0; !entries.empty() && j < std::ssize(names); ++j) places.emplace(names[j], j);
    std::vector<Index> columns;
    for (const auto& entry : entries) {
        const IndexRange range =
            places.contains(entry) ? IndexRange{places[entry], 1} : numbered_columns(entry, names);
        std::ranges::copy(indices_in(range), std::back_inserter(columns));
    }
    return columns;
}

Strings rejoin_names(Strings entries, const Strings& names) {
    if (entries.size() < 2) return entries;
    Strings with_commas;
    std::ranges::copy_if(names, std::back_inserter(with_commas), [](const std::string& name) {
        return name.find(',') != std::string::npos;
    });
    std::ranges::stable_sort(with_commas, std::greater(),
                             [](const auto& name) { return name.size(); });
    for (const auto& name : with_commas) {
        Strings parts;
        for (const auto& part : split(name, ',')) parts.emplace_back(trim(part));
        const auto at = std::search(entries.begin(), entries.end(), parts.begin(), parts.end());
        if (at != entries.end()) entries.insert(entries.erase(at, at + std::ssize(parts)), name);
    }
    return entries;
}

bool is_default_feature(const RawTable::Column& column) {
    return may_be_feature(column) && !column.consecutive;
}

std::string_view original_name(std::string_view name) {
    while (name.starts_with("previous_")) name.remove_prefix(name.find('_') + 1);
    return name;
}

bool is_result(std::string_view name, const Strings& names) {
    name = original_name(name);
    if (name.starts_with("confidence") || name.starts_with("prediction")) {
        const std::string rank(name.substr(std::string_view("confidence").size()));
        if (position(names, "prediction" + rank) && position(names, "confidence" + rank))
            return true;
    }
    if (name.starts_with("probability_"))
        return position(names, "cluster") || position(names, "prediction") ||
               position(names, "probability_0");
    // A second set of results in one file is numbered: cluster_2.
    const auto bar = name.rfind('_');
    if (bar != std::string_view::npos && parse_integer(name.substr(bar + 1)) > 1 &&
        is_result(name.substr(0, bar), names))
        return position(names, name.substr(0, bar)) &&
               !position(names, fmt::format("{}_1", name.substr(0, bar)));
    // A user may well have columns of these names, so they count only beside other results.
    if (name == "confidence" || name == "component") return position(names, "cluster").has_value();
    if (name == "anomaly") return position(names, "log_likelihood") || position(names, "elbo");
    if (name == "umap_x" || name == "umap_y")
        return position(names, "umap_x") && position(names, "umap_y");
    return name != "prediction" && position(result_names, name);
}

bool is_result_name(std::string_view name) {
    const auto bar = name.rfind('_');
    const bool numbered = bar != std::string_view::npos && parse_integer(name.substr(bar + 1));
    return position(result_names, numbered ? name.substr(0, bar) : name).has_value();
}

bool is_identifier_name(std::string_view name) {
    static const Strings whole{"index", "idx", "name", "row", "rowid", "rownames", "unnamed 0"};
    static const Strings outer{"id", "uuid", "date", "datetime", "timestamp"};
    const Strings words = words_of(name);
    return !words.empty() && (position(whole, join(words, " ")) || position(outer, words.front()) ||
                              position(outer, words.back()));
}

Strings assign_roles(const RawTable& raw, const RoleOptions& given,
                     const ExpectedSchema& expected_schema, store::Document& document) {
    Strings one_hot;
    const RoleOptions options = apply_to_annotations(given, document.rows, one_hot);
    const Strings names = raw.names();
    auto roles = requested_roles(options, names);
    apply_expected_schema(raw, names, expected_schema, roles);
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

}  // namespace latent::formats
