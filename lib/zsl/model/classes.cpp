#include "zsl/model/classes.hpp"

#include <cmath>
#include <set>
#include <unordered_map>

#include "preprocess/summary.hpp"
#include "table/views.hpp"

namespace latent::zsl {
namespace {

constexpr Index most_classes = 50'000;

/// An Error if a name is empty or repeated, or if there are too many.
std::unordered_map<std::string, Index> index_by_name(const Strings& names) {
    std::unordered_map<std::string, Index> indices;
    for (Index c = 0; c < std::ssize(names); ++c) {
        if (names[c].empty()) throw Error("the class in row {} has no name", c + 1);
        if (const auto [first, added] = indices.emplace(names[c], c); !added)
            throw Error("class {} is a duplicate: it is in rows {} and {}", in_quotes(names[c]),
                        first->second + 1, c + 1);
    }
    if (std::ssize(names) > most_classes)
        throw Error("there are more than the limit of {}", counted(most_classes, "class"));
    return indices;
}

Classes sorted_classes(const Strings& names, const Table& table) {
    index_by_name(names);  // validates them
    summarise(table);      // refuses missing and overflowing values
    auto rows = first_indices(std::ssize(names));
    std::ranges::sort(
        rows, {}, [&](Index row) -> const auto& { return names[row]; });
    Classes classes{take(names, rows),
                    {.columns = table.schema.columns, .encoder = table.schema.encoder},
                    take(table.values->all().to_matrix(), rows),
                    rows};
    for (Index c = 0; c < classes.size(); ++c) classes.order[rows[c]] = c;
    return classes;
}

bool nearly_equal(double a, double b) {
    return std::abs(a - b) <= 1e-6 * std::abs(a);  // allows for rounding to float32
}

}  // namespace

Classes Classes::of(const store::Document& table) {
    return within(table.name, [&] { return sorted_classes(table.labels(), table.table()); });
}

Classes Classes::undescribed(Strings sorted_names) {
    const Index count = std::ssize(sorted_names);
    return {std::move(sorted_names), {}, {count, 0}, first_indices(count)};
}

Classes Classes::named_by(const RowSource& labels) {
    std::set<std::string> found;
    for_each_name(labels, [&](Index /*row*/, const std::string& label) {
        if (!label.empty()) found.insert(label);
    });
    return undescribed({found.begin(), found.end()});
}

void Classes::order_attributes_like(const Schema& rows) {
    if (schema.width() != rows.width() || !schema.columns_not_in(rows).empty()) return;
    const auto places = find_columns(schema.columns, rows.columns);
    attributes = with_columns(rows_of(Array::of(attributes.view())), places)->all().to_matrix();
    schema.columns = rows.columns;
}

void Classes::add(const store::Document& table) {
    if (!are_described())
        throw Error("the model was trained without --attributes, so no class can be added to it");
    within(table.name, [&] {
        const Table given = table.table();
        if (given.schema.width() != schema.width()) {
            throw Error("has {}, but the model was trained with {}",
                        counted(given.schema.width(), "attribute column"), schema.width());
        }
        const Classes more = sorted_classes(table.labels(), match_columns(given, schema));
        const auto known = index_by_name(names);
        std::vector<Index> added;
        for (const Index c : more.order) {
            const auto row = more.attributes.row(c);
            if (const auto found = known.find(more.names[c]); found != known.end()) {
                if (std::ranges::equal(row, attributes.row(found->second), nearly_equal)) continue;
                throw Error("the model has class {} already, with other attributes",
                            in_quotes(more.names[c]));
            }
            order.push_back(size());
            names.push_back(more.names[c]);
            added.push_back(c);
        }
        attributes = with_more_rows(attributes, size(), schema.width());
        for (Index row = size() - std::ssize(added); const Index c : added)
            std::ranges::copy(more.attributes.row(c), &attributes(row++, 0));
        index_by_name(names);
    });
}

std::vector<Index> Classes::join(const RowSource& labels, const std::string& source,
                                 Progress& progress) const {
    const auto known = index_by_name(names);
    std::vector<Index> indices;
    indices.reserve(labels.rows());
    std::set<std::string> missing;
    std::set<std::string> used;
    for_each_name(labels, [&](Index /*row*/, const std::string& label) {
        if (label.empty()) return indices.push_back(no_label);
        used.insert(label);
        if (const auto found = known.find(label); found != known.end()) {
            indices.push_back(found->second);
        } else {
            missing.insert(label);
        }
    });
    // The columns of a table of similarities are the seen classes, or all.
    const std::set columns(schema.columns.begin(), schema.columns.end());
    if (missing.empty() && !used.empty() && std::ranges::includes(columns, used) &&
        columns != used && columns != std::set(names.begin(), names.end())) {
        progress.warn(
            fmt::format("the labels name columns of {} as well as rows; if it is the wrong way "
                        "round, turn it with latent-import --transpose",
                        source));
    }
    if (missing.empty()) return indices;

    const auto in_header = std::ranges::count_if(
        schema.columns, [&](const std::string& column) { return missing.contains(column); });
    if (in_header > std::ssize(std::set(indices.begin(), indices.end()))) {
        throw Error(
            "the labels name the columns of {}, not its rows: it is the wrong way round; turn it "
            "with latent-import --transpose",
            source);
    }
    Strings quoted;
    std::ranges::transform(missing, std::back_inserter(quoted), in_quotes);
    throw Error(
        "the {} {} missing from {}, whose classes are {}; if another column names them, choose it "
        "with latent-import --label, and if the labels are of something else, add --drop label",
        (quoted.size() == 1 ? "label " : "labels ") + listed(quoted),
        quoted.size() == 1 ? "is" : "are", source, listed(take(names, order)));
}

void Classes::save(Record& record) const {
    record.arrays["classes"] = Array::of(names);
    record.arrays["class_order"] = Array::of(order);
    if (!are_described()) return;
    record.arrays["attributes"] = Array::of(attributes.view());
    record.arrays["attribute_columns"] = Array::of(schema.columns);
    if (!schema.encoder.empty()) record.values["attribute_encoder"] = schema.encoder;
}

Classes Classes::load(const Record& record) {
    Classes classes;
    classes.names = record.array("classes", {Record::any}).to_vector<std::string>();
    classes.schema.columns = record.texts("attribute_columns");
    if (record.values.contains("attribute_encoder"))
        classes.schema.encoder = record.text("attribute_encoder");
    classes.attributes = classes.are_described()
                             ? record.matrix("attributes", classes.size(), classes.schema.width())
                             : Matrix<double>(classes.size(), 0);
    classes.order = record.array("class_order", {classes.size()}).to_vector<Index>();
    auto sorted = classes.order;
    std::ranges::sort(sorted);
    if (sorted != first_indices(classes.size()))
        throw Error("class_order does not list each class once");
    return classes;
}

}  // namespace latent::zsl
