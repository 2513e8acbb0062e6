#pragma once

#include "base/progress.hpp"
#include "store/document.hpp"
#include "table/views.hpp"

/// The coordinates that latent-plot keeps in two entries of /rows.
namespace latent::store {

inline const Strings umap_columns{"umap_x", "umap_y"};

/// Null if the document has none.  → [N×2]
inline Rows kept_umap(const Document& document) {
    std::vector<Rows> sides;
    for (const auto& name : umap_columns) {
        sides.push_back(document.rows.find(name));
        if (!sides.back() || sides.back()->type() == Type::text) return nullptr;
    }
    return side_by_side(sides);
}

inline void keep_umap(Annotations& rows, const Rows& coordinates) {
    for (const Index j : {0, 1}) rows.add(umap_columns[j], with_columns(coordinates, {j}));
}

/// For when the values that they were made from are replaced.
inline void drop_umap(Document& document) {
    if (!kept_umap(document)) return;
    for (const auto& name : umap_columns) document.rows.remove(name);
}

/// For when the data is made anew from that of the document `before`.
inline void drop_umap_of_other_columns(Document& document, const Document& before,
                                       Progress& progress) {
    if (!kept_umap(document) || !before.has_table() || !document.has_table()) return;
    const Schema now = document.table().schema;
    const Schema then = before.table().schema;
    if (now.width() == then.width() && now.columns_not_in(then).empty()) return;
    progress.note("leaving out umap_x and umap_y, as that map was made from other columns");
    drop_umap(document);
}

}  // namespace latent::store
