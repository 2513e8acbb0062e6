#include "formats/one_hot.hpp"

#include <cmath>
#include <set>
#include <unordered_map>

#include "table/views.hpp"

namespace latent::formats {
namespace {

/// The number of each row's level; −1 where it is missing.
std::vector<Index> level_codes(const RowSource& values, const Categorical& categorical) {
    std::unordered_map<std::string, Index> numbers;
    for (Index k = 0; k < std::ssize(categorical.levels); ++k) numbers[categorical.levels[k]] = k;
    std::vector<Index> codes;
    for_each_name(values, [&](Index row, const std::string& level) {
        const auto found = numbers.find(level);
        if (level.empty()) return codes.push_back(-1);
        if (found == numbers.end()) {
            throw Error(
                "row {}, column {}: {} is not one of the known levels, {}; correct it, or import "
                "both tables together with --one-hot",
                row + 1, in_quotes(categorical.name), in_quotes(level), listed(categorical.levels));
        }
        codes.push_back(found->second);
    });
    return codes;
}

Rows indicators(const std::vector<Index>& codes, Index levels, Type type) {
    if (std::ranges::count(codes, -1) > 0 && type < Type::float32) type = Type::float32;
    const auto encode = [=](const Array& block, Index /*first*/) {
        const Array result(Type::float32, {block.rows(), levels});
        for (Index i = 0; i < block.rows(); ++i) {
            const Index code = block.as<Index>()[i];
            const auto row = result.matrix<float>().row(i);
            std::ranges::fill(row, code < 0 ? NAN : 0);
            if (code >= 0) row[code] = 1;
        }
        return result.converted(type);
    };
    return transformed(rows_of(Array::of(codes)), type, levels, encode);
}

}  // namespace

Categorical find_levels(std::span<store::Document> parts, const std::string& name) {
    constexpr Index most_levels = 10'000;
    std::set<std::string> found;
    for (auto& part : parts) {
        for_each_name(*part.set_aside(name),
                      [&](Index /*row*/, const std::string& level) { found.insert(level); });
    }
    found.erase("");
    if (found.empty() || std::ssize(found) > most_levels) {
        throw Error("column {} has {}, and --one-hot takes 1 to {}; leave it out", in_quotes(name),
                    counted(std::ssize(found), "level"), counted(most_levels, "level"));
    }
    Categorical categorical{name, {found.begin(), found.end()}};
    const auto is_finite = [](const std::string& level) {
        return std::isfinite(parse_double(level).value_or(NAN));
    };
    if (std::ranges::all_of(found, is_finite))
        std::ranges::stable_sort(categorical.levels, {}, parse_double);
    return categorical;
}

Strings possible_categoricals(const std::string& column) {
    Strings names;
    for (auto at = column.find('='); at != std::string::npos; at = column.find('=', at + 1))
        names.push_back(column.substr(0, at));
    return names;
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

void one_hot_encode(store::Document& document, const Categorical& categorical) {
    const Rows values = document.set_aside(categorical.name);
    // Blocks are dense in memory, so even sparse indicators take time.
    constexpr Index most_values = 100'000'000;
    if (categorical.levels.size() > 1000 &&
        values->rows() * std::ssize(categorical.levels) > most_values) {
        throw Error(
            "column {} has {} in {}; beyond 1,000 levels, --one-hot makes at most 100 million "
            "values; merge its rare levels, or leave it out",
            in_quotes(categorical.name), counted(std::ssize(categorical.levels), "level"),
            counted(values->rows(), "row"));
    }
    const auto codes = within(document.name, [&] { return level_codes(*values, categorical); });
    Strings added;
    for (const auto& level : categorical.levels) added.push_back(categorical.name + '=' + level);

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
        indicators(codes, std::ssize(added), sides.empty() ? Type::uint8 : sides[0]->type()));
    Rows table = side_by_side(sides);
    // Many indicators would take far more room than the column that they come from.
    const bool sparse = added.size() > 64 && table->rows() * std::ssize(added) > 1'000'000;
    const auto blocks = std::bind_front(&RowSource::block, table);
    if (sparse) table = lazy_rows(table->type(), table->shape(), blocks, sparse);
    document.data = {table, schema};
}

}  // namespace latent::formats
