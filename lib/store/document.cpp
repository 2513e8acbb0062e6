#include "store/document.hpp"

namespace latent::store {

Index Document::row_count() const {
    for (const auto& values : {data ? data->values : nullptr, embedding, probabilities}) {
        if (values) return values->rows();
    }
    return rows.empty() ? 0 : rows.begin()->values->rows();
}

Table Document::table() const {
    if (data) return *data;
    if (embedding) return {embedding, {latent_columns(embedding->columns())}};
    if (!stages.empty()) throw Error("{} holds a model, but neither data nor an embedding", name);
    throw Error("{} has no column of numbers to work on{}", name,
                rows.empty()
                    ? ""
                    : fmt::format("; set aside as text, labels or ids: {}", listed(rows.names())));
}

Strings Document::labels() const {
    if (const Rows values = rows.find("label")) return as_names(*values);
    throw Error(
        "has no labels; {} with latent-import {}",
        rows.empty() ? "attach them" : fmt::format("choose one of {}", listed(rows.names())),
        rows.empty() ? "--labels FILE" : "--label");
}

}  // namespace latent::store
