#include "formats/infer/categorical_columns.hpp"

#include <algorithm>
#include <set>

#include "formats/features.hpp"
#include "formats/infer/roles.hpp"
#include "formats/one_hot.hpp"
#include "table/categories.hpp"

namespace latent::formats {
namespace {

Strings one_hot_encoded(const store::Document& document) {
    Strings names;
    if (!document.data) return names;
    for (const auto& categorical : categoricals_among(document.data->schema.columns, document))
        names.push_back(categorical.name);
    return names;
}

}  // namespace

bool has_recurring_levels(const RowSource& values) {
    // Binary formats keep truth values in a byte.
    const bool bytes = values.type() == Type::uint8 || values.type() == Type::int8;
    if (values.type() != Type::text && !bytes) return false;
    LevelCounts counts;
    count_levels(values, counts);
    Index rows = 0;
    Index singletons = 0;
    for (const auto& [level, count] : counts) {
        if (bytes && level != "0" && level != "1") return false;
        rows += count;
        if (count == 1) ++singletons;
    }
    return rows > 0 && 2 * singletons <= rows && std::ssize(counts) <= most_levels;
}

Strings likely_categoricals(const store::Document& document, const Strings& excluded) {
    const Strings encoded = one_hot_encoded(document);
    const Strings entries = document.rows.names();
    Strings chosen;
    for (const auto& [name, values] : document.rows) {
        const bool displaced =
            name == "previous_label" || (document.reconstructed && name.starts_with("previous_"));
        if (displaced || is_label_name(name) || is_identifier_name(name) ||
            is_result(name, entries) || position(excluded, name) || position(encoded, name))
            continue;
        if (has_recurring_levels(*values)) chosen.push_back(name);
    }
    return chosen;
}

Strings named_categoricals(const store::Document& document, const Strings& entries,
                           const Strings& excluded) {
    const Strings names = columns_in_order(document);
    std::set<std::string> chosen;
    for (const auto& entry : rejoin_names(entries, names)) {
        if (entry == "all") {
            for (const auto& name : likely_categoricals(document, excluded)) chosen.insert(name);
        } else if (const auto column = document.find_column(entry)) {
            chosen.insert(column->name);
        } else {
            for (const Index j : look_up({entry}, names)) chosen.insert(names[j]);
        }
    }
    const Strings encoded = one_hot_encoded(document);
    for (const auto& name : chosen) {
        if (position(excluded, name))
            throw UsageError("column {} is given two roles", in_quotes(name));
        if (position(encoded, name))
            throw Error("column {} is already one-hot encoded; import it without --one-hot",
                        in_quotes(name));
    }
    return {chosen.begin(), chosen.end()};
}

}  // namespace latent::formats
