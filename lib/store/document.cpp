#include "store/document.hpp"

#include "table/selection.hpp"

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
        data = Table{with_columns(data->values, others), {take(data->schema.columns, others)}};
        if (others.empty()) data.reset();
    }
    if (Rows values = rows.find(column)) return values;
    throw Error("{} has no column {}, only {}", name, in_quotes(column), listed(column_names()));
}

Rows Document::label_column() const {
    if (Rows values = rows.find("label")) return values;
    throw Error(
        "has no labels; {} with latent-import {}",
        rows.empty() ? "attach them" : fmt::format("choose one of {}", listed(rows.names())),
        rows.empty() ? "--labels FILE" : "--label");
}

}  // namespace latent::store
