#include "store/document.hpp"

#include <cmath>

#include "table/missing.hpp"
#include "table/views.hpp"

namespace latent::store {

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
    throw Error("{} has no column of numbers to work on{}", name,
                rows.empty()
                    ? ""
                    : fmt::format("; set aside as text, labels or ids: {}", listed(rows.names())));
}

Strings Document::column_names() const {
    Strings names = rows.names();
    if (data) names.insert(names.end(), data->schema.columns.begin(), data->schema.columns.end());
    return names;
}

Rows Document::set_aside(const std::string& column) {
    const auto at = data ? position(data->schema.columns, column) : std::nullopt;
    if (at) {
        auto others = first_indices(data->schema.width());
        std::erase(others, *at);
        rows.add(column, with_columns(data->values, {*at}));
        data = Table{with_columns(data->values, others),
                     data->schema.with_columns(take(data->schema.columns, others))};
        if (others.empty()) data.reset();
    }
    // An annotation may have its missing values as they were typed, such as NA.
    const MissingValues missing{.except = MissingValues::load(import_options).except};
    if (Rows values = rows.find(column)) return missing.marked(values);
    throw Error("{} has no column {}, only {}", name, in_quotes(column), listed(column_names()));
}

void Document::set_aside_empty_columns() {
    if (!data || data->values->type() < Type::float32 || are_unnamed(data->schema.columns)) return;
    const RowSource& values = *data->values;
    auto empty = first_indices(values.columns());
    // In most tables the first row settles it.
    for (Index first = 0, step = 1; first < values.rows() && !empty.empty();
         first += step, step = block_rows(values.columns())) {
        const auto block = values.block(first, std::min(step, values.rows() - first)).to_matrix();
        for (Index i = 0; i < block.rows(); ++i)
            std::erase_if(empty, [&](Index j) { return !std::isnan(block(i, j)); });
    }
    if (std::ssize(empty) == values.columns()) return;
    for (const auto& column : take(data->schema.columns, empty)) set_aside(column);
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
