#include "formats/infer/raw_table.hpp"

#include "table/views.hpp"

namespace latent::formats {

Strings RawTable::names() const {
    Strings result;
    for (const auto& column : columns) result.push_back(column.name);
    return result;
}

RawTable raw_table_of(const Table& table) {
    RawTable raw{{}, table.values, table.schema};
    for (const auto& name : table.schema.columns) raw.columns.push_back({name});
    raw.annotations = [values = table.values](const std::vector<Index>& columns) {
        std::vector<Rows> result;
        result.reserve(columns.size());
        for (const Index column : columns) result.push_back(with_columns(values, {column}));
        return result;
    };
    return raw;
}

}  // namespace latent::formats
