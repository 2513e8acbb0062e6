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
    throw Error("{} holds {}", name,
                stages.empty() ? "neither data nor an embedding"
                               : "a model, but neither data nor an embedding");
}

}  // namespace latent::store
