#include "formats/one_hot.hpp"

#include <cmath>
#include <set>

#include "table/categories.hpp"
#include "table/views.hpp"

namespace latent::formats {

Categorical find_levels(std::span<store::Document> parts, const std::string& name, Index fewest) {
    LevelCounts counts;
    for (auto& part : parts) count_levels(*part.set_aside(name), counts);
    if (counts.empty() || std::ssize(counts) > most_levels) {
        throw Error("column {} has {}, so it cannot be categorical; leave it out", in_quotes(name),
                    counts.empty() ? "no values" : "more than " + counted(most_levels, "level"));
    }
    std::erase_if(counts, [&](const auto& entry) { return entry.second < fewest; });
    if (counts.empty())
        throw Error("no level of column {} has {}; leave it out", in_quotes(name),
                    counted(fewest, "row"));
    return {name, sorted_levels(counts)};
}

Rows code_levels(const RowSource& values, const Categorical& categorical, const std::string& input,
                 Progress& progress) {
    LevelCounts unknown;
    Rows codes = level_codes(values, categorical.levels, unknown);
    if (unknown.empty()) return codes;
    Index rows = 0;
    for (const auto& entry : unknown) rows += entry.second;
    progress.note(fmt::format("{}: column {} has an unknown level in {}, taken as missing: {}",
                              input, in_quotes(categorical.name), counted(rows, "row"),
                              listed(sorted_levels(unknown))));
    return codes;
}

Rows indicators(const Rows& codes, const Categorical& categorical, Type type, float missing) {
    // Blocks are dense in memory, so even sparse indicators take time.
    constexpr Index most_values = 100'000'000;
    constexpr Index always_allowed_levels = 1000;
    const Index levels = std::ssize(categorical.levels);
    if (levels > always_allowed_levels && codes->rows() * levels > most_values) {
        throw Error(
            "column {} has {} in {}; beyond 1,000 levels, one-hot encoding makes at most 100 "
            "million values; merge its rare levels, or leave it out",
            in_quotes(categorical.name), counted(levels, "level"), counted(codes->rows(), "row"));
    }
    const Array all = codes->all();
    const auto is_missing = [](float code) { return std::isnan(code); };
    if (type < Type::float32 && std::ranges::any_of(all.as<float>(), is_missing))
        type = Type::float32;
    return transformed(codes, type, levels, [=](const Array& block, Index /*first*/) {
        const Array result(Type::float32, {block.rows(), levels});
        for (Index i = 0; i < block.rows(); ++i) {
            const float code = block.as<float>()[i];
            const auto row = result.matrix<float>().row(i);
            std::ranges::fill(row, is_missing(code) ? missing : 0);
            if (!is_missing(code)) row[static_cast<Index>(code)] = 1;
        }
        return result.converted(type);
    });
}

std::vector<Categorical> categoricals_among(const Strings& wanted,
                                            const store::Document& document) {
    std::vector<Categorical> categoricals;
    for (const auto& column : wanted) {
        for (const auto& name : possible_categoricals(column)) {
            auto categorical = std::ranges::find(categoricals, name, &Categorical::name);
            if (categorical == categoricals.end()) {
                const bool spare_column = document.data &&
                                          position(document.data->schema.columns, name) &&
                                          !position(wanted, name);
                if (!document.rows.find(name) && !spare_column) continue;
                categorical = categoricals.insert(categorical, {name, {}});
            }
            categorical->levels.push_back(column.substr(name.size() + 1));
            break;
        }
    }
    return categoricals;
}

void one_hot_encode(store::Document& document, const Categorical& categorical, Progress& progress) {
    const Rows codes =
        code_levels(*document.set_aside(categorical.name), categorical, document.name, progress);
    Strings added;
    for (const auto& level : categorical.levels)
        added.push_back(indicator_name(categorical.name, level));

    // Columns that an earlier import made of the same levels are replaced.
    const std::set<std::string> replaced(added.begin(), added.end());
    Schema schema = document.data ? document.data->schema.with_columns({}) : Schema();
    std::vector<Index> kept;
    for (Index j = 0; document.data && j < document.data->schema.width(); ++j) {
        if (replaced.contains(document.data->schema.columns[j])) continue;
        kept.push_back(j);
        schema.columns.push_back(document.data->schema.columns[j]);
    }
    schema.columns.insert(schema.columns.end(), added.begin(), added.end());
    std::vector<Rows> sides;
    if (!kept.empty()) sides.push_back(with_columns(document.data->values, kept));
    sides.push_back(
        indicators(codes, categorical, sides.empty() ? Type::uint8 : sides[0]->type(), NAN));
    Rows table = side_by_side(sides);
    // Many indicators would take far more room than the column that they come from.
    constexpr Index most_dense_levels = 64;
    constexpr Index most_dense_values = 1'000'000;
    const Index levels = std::ssize(added);
    if (levels > most_dense_levels && table->rows() * levels > most_dense_values)
        table = lazy_rows(table->type(), table->shape(), std::bind_front(&RowSource::block, table),
                          true);
    document.data = {table, schema};
}

}  // namespace latent::formats
