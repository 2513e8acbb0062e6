#include "formats/infer/class_table.hpp"

#include <set>

#include "table/views.hpp"

namespace latent::formats {
namespace {

Strings cells_of(const RawTable& raw, Index column) {
    return as_names(*raw.annotations({column})[0]);
}

/// A column of TRUE and FALSE, or of yes and no, as 1 and 0.
std::optional<std::vector<double>> truth_values(const Strings& cells) {
    static const Strings words{"false", "true", "no", "yes"};
    std::vector<double> values;
    for (const auto& cell : cells) {
        const auto at = position(words, lowercase(cell));
        if (!at) return {};
        values.push_back(static_cast<double>(*at % 2));
    }
    return values;
}

/// Whether a column is whole numbers that all differ.
bool is_numbering(const RawTable& raw, Index column) {
    const Strings cells = cells_of(raw, column);
    return std::ranges::all_of(
               cells, [](const std::string& cell) { return parse_integer(cell).has_value(); }) &&
           std::set(cells.begin(), cells.end()).size() == cells.size();
}

/// The first column, unless it has numbers and a later one is plainly the names.
Index name_column(const RawTable& raw) {
    const RawTable::Column& first = raw.columns[0];
    if (raw.columns.size() < 3 || is_label_name(first.name) ||
        (!first.numeric && !truth_values(cells_of(raw, 0))))
        return 0;
    for (Index j = 1; j < std::ssize(raw.columns); ++j) {
        const RawTable::Column& column = raw.columns[j];
        const bool text = !column.numeric && !truth_values(cells_of(raw, j));
        if (is_label_name(column.name) ? text || is_numbering(raw, j)
                                       : text && (j == 1 || !is_numbering(raw, 0)))
            return j;
    }
    const bool row_numbers =
        first.row_names || position(Strings{"unnamed: 0", "index"}, lowercase(first.name));
    return row_numbers && first.consecutive && is_numbering(raw, 1) ? 1 : 0;
}

/// Numbers are names if they are whole and differ. Else the table has only attributes.
void require_names(const RawTable::Column& column, const Strings& names) {
    if (!column.numeric || is_label_name(column.name) || column.row_names) return;
    const bool whole = std::ranges::all_of(
        names, [](const std::string& name) { return parse_integer(name) || !parse_double(name); });
    if (whole && 2 * std::set(names.begin(), names.end()).size() > names.size()) return;
    throw Error(
        "the first column must name the classes, one to a row, but it holds {}; attach names with "
        "latent-import --labels, and if the table is the wrong way round, add --transpose",
        listed(names));
}

/// Orders the annotations from the likeliest to name the classes. Embedded texts may be long.
auto unfitness_for_names(const Annotation& entry, const store::Document& table) {
    const Strings cells = as_names(*entry.values);
    const bool repeats = std::set(cells.begin(), cells.end()).size() < cells.size();
    const bool named_so = entry.name == "label" || lowercase(entry.name) == "name";
    const bool embedded = position(table.fingerprints.columns, entry.name).has_value();
    return std::tuple(!named_so, repeats, entry.name != "label", entry.values->type() != Type::text,
                      is_identifier_name(entry.name), embedded);
}

}  // namespace

store::Document class_table(const RawTable& raw, std::string name, Progress& progress) {
    const Index named = name_column(raw);
    const Strings names = cells_of(raw, named);
    require_names(raw.columns[named], names);
    Matrix<double> values = raw.numbers->all().to_matrix();
    Schema schema;
    std::vector<Index> kept;
    Strings aside;
    for (Index j = 0; j < values.columns(); ++j) {
        const RawTable::Column& column = raw.columns[j];
        if (j == named || column.empty_unnamed) continue;
        const auto truths = column.numeric ? std::nullopt : truth_values(cells_of(raw, j));
        // Such as the row numbers of R and pandas, or a key of the user's database.
        const bool may_be_id = j == 0 || column.row_names || is_identifier_name(column.name);
        if (!(column.numeric || truths) || (may_be_id && is_numbering(raw, j))) {
            aside.push_back(column.name);
            continue;
        }
        if (!truths && !column.parse_error.empty()) throw Error("{}", column.parse_error);
        for (Index i = 0; truths && i < values.rows(); ++i) values(i, j) = (*truths)[i];
        kept.push_back(j);
        schema.columns.push_back(column.name);
    }
    if (kept.empty())
        throw Error(
            "there are only names; each must be followed by the attributes of its class, or be "
            "embedded by latent-embed");
    if (are_unnamed(schema.columns)) schema.columns = unnamed_columns(schema.width());
    progress.note(fmt::format("{}: {} named by column {}, with {} ({}){}", name,
                              counted(values.rows(), "class"), named + 1,
                              counted(schema.width(), "attribute"), listed(schema.columns),
                              aside.empty() ? "" : "; set aside: " + listed(aside)));
    store::Document table{std::move(name),
                          Table{with_columns(rows_of(Array::of(values.view())), kept), schema}};
    table.rows.add("label", rows_of(Array::of(names)));
    return table;
}

store::Document class_table(store::Document native, Progress& progress) {
    if (native.rows.empty())
        return class_table(raw_table_of(native.table()), native.name, progress);
    const Annotation names = *std::ranges::min_element(
        native.rows, {},
        [&](const Annotation& entry) { return unfitness_for_names(entry, native); });
    progress.note(fmt::format("{}: {} named by {}", native.name,
                              counted(names.values->rows(), "class"), in_quotes(names.name)));
    native.rows.remove("label");
    native.rows.add("label", names.values);
    return native;
}

}  // namespace latent::formats
