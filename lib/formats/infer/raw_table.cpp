#include "formats/infer/raw_table.hpp"

#include <unordered_map>

#include "table/views.hpp"

namespace latent::formats {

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

Table table_of(const Rows& array) {
    const Shape& shape = array->shape();
    if (array->type() == Type::text) throw Error("the array holds text, not numbers");
    if (element_count(shape) == 0) throw Error("the array is empty: {}", describe(shape));
    if (array->columns() > most_columns) {
        throw Error("the array is {}, and the limit is {}", describe(shape),
                    counted(most_columns, "column"));
    }
    Table table{array, {unnamed_columns(array->columns())}};
    if (shape.size() == 3) table.schema.image_shape = {shape[1], shape[2], 1};
    if (shape.size() == 4 && shape[3] <= 4) {
        table.schema.image_shape = {shape[1], shape[2], shape[3]};
    } else if (shape.size() == 4 && shape[1] == 1) {
        table.schema.image_shape = {shape[2], shape[3], 1};
    }
    return table;
}

Strings distinct_names(Strings names) {
    std::unordered_map<std::string, Index> copies;
    for (std::size_t j = 0; j < names.size(); ++j) {
        const std::string base = names[j].empty() ? fmt::format("V{}", j + 1) : names[j];
        names[j] = base;
        while (!copies.emplace(names[j], 0).second)
            names[j] = fmt::format("{}.{}", base, ++copies[base]);
    }
    return names;
}

Strings repeats_among(const Strings& given, const Strings& distinct) {
    Strings repeats;
    for (std::size_t j = 0; j < given.size(); ++j) {
        if (!given[j].empty() && given[j] != distinct[j]) repeats.push_back(distinct[j]);
    }
    return repeats;
}

}  // namespace latent::formats
