#include "formats/one_hot.hpp"

#include <cmath>
#include <set>
#include <unordered_map>

#include "formats/text/numbers.hpp"
#include "table/selection.hpp"

namespace latent::formats {
namespace {

/// As in a column of numbers, but "none" is a likely level.
bool is_no_level(const std::string& text) {
    return NumberStyle().read(text).kind == Reading::Kind::gap && lowercase(text) != "none";
}

/// The number of each row's level; −1 for a gap.
std::vector<Index> level_codes(const RowSource& values, const Factor& factor) {
    std::unordered_map<std::string, Index> numbers;
    for (Index k = 0; k < std::ssize(factor.levels); ++k) numbers[factor.levels[k]] = k;
    std::vector<Index> codes;
    for_each_name(values, [&](Index row, const std::string& level) {
        const auto found = numbers.find(level);
        if (found == numbers.end() && is_no_level(level)) return codes.push_back(-1);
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

Factor find_levels(const std::vector<store::Document>& parts, const std::string& name,
                   Progress& progress) {
    constexpr Index most_levels = 10'000;
    std::set<std::string> found;
    for (const auto& part : parts) {
        for_each_name(*part.rows.find(name),
                      [&](Index /*row*/, const std::string& level) { found.insert(level); });
    }
    found.erase("");
    for (const auto& level : found) {
        if (is_no_level(level))
            progress.warn(
                fmt::format("in column {}, {} is taken for a gap; if it is a level, rename it",
                            in_quotes(name), in_quotes(level)));
    }
    std::erase_if(found, is_no_level);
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
    const auto codes = within(document.name, [&] { return level_codes(*values, factor); });
    Strings added;
    for (const auto& level : factor.levels) added.push_back(factor.name + '=' + level);

    // Columns that an earlier import made of the same levels give way.
    const std::set<std::string> replaced(added.begin(), added.end());
    Schema schema;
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
    document.data = {side_by_side(sides), schema};
}

}  // namespace latent::formats
