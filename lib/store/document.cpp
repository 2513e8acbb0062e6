#include "store/document.hpp"

#include <cmath>

#include "table/cache.hpp"
#include "table/missing.hpp"
#include "table/views.hpp"

namespace latent::store {
namespace {

/// The data and the embedding, if it has them.
std::vector<Table> tables_of(const Document& document) {
    std::vector<Table> tables;
    if (document.data) tables.push_back(*document.data);
    if (document.embedding) tables.push_back(embedding_table(document.embedding));
    return tables;
}

/// `columns` of the data ascend.
void move_to_rows(Document& document, const std::vector<Index>& columns) {
    const Table data = document.data.value();
    for (Index k = 0; const Rows& values : separate_columns(data.values, columns))
        document.rows.add(data.schema.columns[columns[k++]], values);
    const auto others = indices_where(
        data.schema.width(), [&](Index j) { return !std::ranges::binary_search(columns, j); });
    document.data = {with_columns(data.values, others),
                     data.schema.with_columns(take(data.schema.columns, others))};
    if (others.empty()) document.data.reset();
}

}  // namespace

Index Document::row_count() const {
    for (const auto& values : {data ? data->values : nullptr, embedding, probabilities}) {
        if (values) return values->rows();
    }
    return rows.empty() ? 0 : rows.begin()->values->rows();
}

Table Document::table() const {
    if (data) return *data;
    if (embedding) return embedding_table(embedding);
    if (!stages.empty()) throw Error("{} holds a model, but neither data nor an embedding", name);
    if (rows.empty()) throw Error("{} has no column of numbers to work on", name);
    const auto is_text = [](const Annotation& entry) {
        return entry.values->type() == Type::text && !is_label_name(entry.name);
    };
    throw Error("{} has no column of numbers to work on; set aside as text, labels or ids: {}{}",
                name, listed(rows.names()),
                std::ranges::any_of(rows, is_text)
                    ? "; latent-embed --text COLUMN turns texts into numbers"
                    : "");
}

Schema Document::model_schema() const {
    return stages.empty() ? Schema() : within(name, [&] { return Schema::load(stages[0]); });
}

Strings Document::column_names() const {
    Strings names = rows.names();
    for (const Table& table : tables_of(*this))
        names.insert(names.end(), table.schema.columns.begin(), table.schema.columns.end());
    return names;
}

std::optional<Annotation> Document::find_column(const std::string& column) const {
    if (const Rows values = rows.find(column)) return Annotation{column, values};
    for (const Table& table : tables_of(*this)) {
        if (const Rows values = table.column(column)) return Annotation{column, values};
    }
    const Rows values = is_label_name(column) ? rows.find("label") : nullptr;
    return values ? std::optional(Annotation{"label", values}) : std::nullopt;
}

Rows Document::set_aside(const std::string& column) {
    if (const auto at = data ? position(data->schema.columns, column) : std::nullopt)
        move_to_rows(*this, {*at});
    const auto found = find_column(column);
    if (!found)
        throw Error("{} has no column {}, only {}", name, in_quotes(column),
                    listed(column_names()));
    if (!rows.find(found->name))
        throw Error("{}: {} is a column of the embedding; name an annotation", name,
                    in_quotes(column));
    // An annotation may have its missing values as they were typed, such as NA.
    return MissingValues{.except = MissingValues::load(import_options).except}.marked(
        found->values);
}

void Document::set_aside_empty_columns() {
    if (!data || data->values->type() < Type::float32 || are_unnamed(data->schema.columns)) return;
    const RowSource& values = *data->values;
    auto empty = first_indices(values.columns());
    // In most tables the first row already has a value in every column.
    for (Index first = 0, step = 1; first < values.rows() && !empty.empty();
         first += step, step = block_rows(values.columns())) {
        const auto block = values.block(first, std::min(step, values.rows() - first)).to_matrix();
        for (Index i = 0; i < block.rows(); ++i)
            std::erase_if(empty, [&](Index j) { return !std::isnan(block(i, j)); });
    }
    if (!empty.empty() && std::ssize(empty) < values.columns()) move_to_rows(*this, empty);
}

void Document::restore_columns(const Strings& columns) {
    if (!data || rows.empty()) return;
    const Strings entries = rows.names();
    const auto in_data = find_columns(data->schema.columns, columns);
    const auto in_rows = find_columns(entries, columns);
    for (std::size_t j = 0; j < columns.size(); ++j) {
        const Rows values =
            in_data[j] < 0 && in_rows[j] >= 0 ? rows.find(entries[in_rows[j]]) : nullptr;
        if (!values || values->type() == Type::text) continue;
        data->values = side_by_side({data->values, values});
        data->schema.columns.push_back(columns[j]);
        rows.remove(entries[in_rows[j]]);
    }
}

Rows Document::label_column() const {
    if (Rows values = rows.find("label")) return values;
    throw Error(
        "has no labels; {} with latent-import {}",
        rows.empty() ? "attach them" : fmt::format("choose one of {}", listed(rows.names())),
        rows.empty() ? "--labels FILE" : "--label");
}

}  // namespace latent::store
