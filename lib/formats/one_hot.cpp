#include "formats/one_hot.hpp"

#include <cmath>
#include <set>
#include <unordered_map>

#include "table/views.hpp"

namespace latent::formats {
namespace {

/// The number of each row's level; −1 where it is missing.
std::vector<Index> level_codes(const RowSource& values, const Factor& factor) {
    std::unordered_map<std::string, Index> numbers;
    for (Index k = 0; k < std::ssize(factor.levels); ++k) numbers[factor.levels[k]] = k;
    std::vector<Index> codes;
    for_each_name(values, [&](Index row, const std::string& level) {
        const auto found = numbers.find(level);
        if (level.empty()) return codes.push_back(-1);
        if (found == numbers.end()) {
            throw Error(
                "row {}, column {}: {} is not one of the known levels, {}; correct it, or import "
                "both tables together with --one-hot",
                row + 1, in_quotes(factor.name), in_quotes(level), listed(factor.levels));
        }
        codes.push_back(found->second);
    });
    return codes;
}

/// Whether indicators would take far more room than the column that they come from.
bool is_mostly_zeros(Index rows, Index levels) {
    return levels > 64 && rows * levels > 1'000'000;
}

Rows indicators(const std::vector<Index>& codes, Index levels, Type type) {
    if (std::ranges::count(codes, -1) > 0 && type < Type::float32) type = Type::float32;
    return transformed(rows_of(Array::of(codes)), type, levels,
                       [=](const Array& block, Index /*first*/) {
                           const Array result(Type::float32, {block.rows(), levels});
                           for (Index i = 0; i < block.rows(); ++i) {
                               const Index code = block.as<Index>()[i];
                               const auto row = result.matrix<float>().row(i);
                               std::ranges::fill(row, code < 0 ? NAN : 0);
                               if (code >= 0) row[code] = 1;
                           }
                           return result.converted(type);
                       });
}

}  // namespace

Factor find_levels(std::span<store::Document> parts, const std::string& name) {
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
    Factor factor{name, {found.begin(), found.end()}};
    const auto is_finite = [](const std::string& level) {
        return std::isfinite(parse_double(level).value_or(NAN));
    };
    if (std::ranges::all_of(found, is_finite))
        std::ranges::stable_sort(factor.levels, {}, parse_double);
    return factor;
}

Strings possible_factors(const std::string& column) {
    Strings names;
    for (auto at = column.find('='); at != std::string::npos; at = column.find('=', at + 1))
        names.push_back(column.substr(0, at));
    return names;
}

std::vector<Factor> factors_among(const Strings& wanted, const store::Document& document) {
    std::vector<Factor> factors;
    for (const auto& column : wanted) {
        for (const auto& name : possible_factors(column)) {
            auto factor = std::ranges::find(factors, name, &Factor::name);
            if (factor == factors.end()) {
                const bool spare_column = document.data &&
                                          position(document.data->schema.columns, name) &&
                                          !position(wanted, name);
                if (!document.rows.find(name) && !spare_column) continue;
                factor = factors.insert(factor, {name, {}});
            }
            factor->levels.push_back(column.substr(name.size() + 1));
            break;
        }
    }
    return factors;
}

void add_levels(store::Document& document, const Factor& factor) {
    const Rows values = document.set_aside(factor.name);
    // Zeros take time even where they take no room.
    constexpr Index most_values = 100'000'000;
    if (factor.levels.size() > 1000 && values->rows() * std::ssize(factor.levels) > most_values) {
        throw Error(
            "column {} has {} in {}; beyond 1,000 levels, --one-hot makes at most 100 million "
            "values; merge its rare levels, or leave it out",
            in_quotes(factor.name), counted(std::ssize(factor.levels), "level"),
            counted(values->rows(), "row"));
    }
    const auto codes = within(document.name, [&] { return level_codes(*values, factor); });
    Strings added;
    for (const auto& level : factor.levels) added.push_back(factor.name + '=' + level);

    // Columns that an earlier import made of the same levels give way.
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
    const Rows table = side_by_side(sides);
    document.data = {
        is_mostly_zeros(table->rows(), std::ssize(added)) ? marked_sparse(table) : table, schema};
}

}  // namespace latent::formats
