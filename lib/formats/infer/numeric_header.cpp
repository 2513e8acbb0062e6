#include <cmath>

#include "formats/infer/layout.hpp"
#include "formats/infer/roles.hpp"

namespace latent::formats {
namespace {

using Numbers = std::vector<double>;

bool is_whole(const Numbers& row) {
    return std::ranges::none_of(row, [](double value) { return std::floor(value) < value; });
}

bool ascends(const Numbers& row) {
    return std::ranges::adjacent_find(row, std::not_fn(std::less())) == row.end();
}

bool descends(const Numbers& row) {
    return ascends({row.rbegin(), row.rend()});
}

bool are_years(const Numbers& row) {
    constexpr double first_year = 1800;
    constexpr double last_year = 2200;
    const auto [low, high] = std::ranges::minmax(row);
    return low >= first_year && high <= last_year && is_whole(row) &&
           (ascends(row) || descends(row));
}

/// Any two numbers are evenly spaced, so a pair must also be consecutive.
bool is_evenly_spaced(const Numbers& row) {
    const double step = row[1] - row[0];
    const auto is_uneven = [&](double a, double b) {
        return !(std::abs((b - a) / step - 1) < 1e-6);
    };
    return row.size() == 2 ? std::abs(step) == 1
                           : std::ranges::adjacent_find(row, is_uneven) == row.end();
}

/// A geometric progression, such as a dilution series.
bool is_geometric(Numbers row) {
    for (double& value : row) value = std::log(value);
    return row.size() > 2 && is_evenly_spaced(row);
}

/// Whether, in most columns, the first row is further from the others than they spread.
bool starts_with_outlier(const std::vector<Numbers>& rows) {
    std::size_t far = 0;
    for (std::size_t j = 0; j < rows[0].size(); ++j) {
        double low = HUGE_VAL;
        double high = -HUGE_VAL;
        for (const Numbers& row : std::span(rows).subspan(1)) {
            low = std::fmin(low, row[j]);
            high = std::fmax(high, row[j]);
        }
        if (std::max(low - rows[0][j], rows[0][j] - high) > high - low) ++far;
    }
    return 2 * far > rows[0].size();
}

}  // namespace

bool is_numeric_header(std::span<const Line> lines, std::span<const Index> numeric,
                       const NumberStyle& style) {
    if (lines.size() < 2 || numeric.empty()) return false;
    const Line& first = lines[0];
    const auto is_quoted_alone = [&](Index j) { return first[j].quoted && !lines[1][j].quoted; };
    if (std::ranges::all_of(numeric, is_quoted_alone)) return true;
    const bool has_corner = is_blank(first[0]);  // as above row names
    bool has_name = has_corner;
    bool has_odd_name = false;
    for (std::size_t j = 0; j < first.size(); ++j) {
        const auto is_alone = [&](auto key) {
            return std::ranges::none_of(lines.subspan(1), [&](const Line& line) {
                return key(line[j].raw) == key(first[j].raw);
            });
        };
        if (style.read(first[j].raw).kind != ParsedCell::Kind::text || !is_alone(std::identity()))
            continue;
        if (is_label_name(first[j].raw) || is_identifier_name(first[j].raw)) return true;
        if (std::ranges::count(numeric, j) > 0) continue;  // more likely a mistyped number
        has_name = true;
        has_odd_name |= is_alone(character_classes);
    }

    std::vector<Numbers> rows(lines.size());
    for (const Index j : numeric) {
        if (style.read(first[j].raw).kind != ParsedCell::Kind::number) continue;
        for (std::size_t i = 0; i < lines.size(); ++i)
            rows[i].push_back(style.read(lines[i][j].raw).value);
    }
    const Numbers& top = rows[0];
    const Index width = std::ssize(top);
    const Index others = std::ssize(rows) - 1;
    if (width < 2) return false;
    const auto others_with = [&](auto property) {
        return std::count_if(rows.begin() + 1, rows.end(), property);
    };
    const auto only_top = [&](auto property) {
        return property(top) && others_with(property) == 0;
    };
    const auto rare = [&](auto property) {
        return property(top) && 2 * others_with(property) < others;
    };
    const bool even = only_top(is_evenly_spaced);
    const bool from_zero = is_evenly_spaced(top) && top[0] == 0 && top[1] == 1;  // as in pandas
    if (only_top(are_years) || (from_zero && (has_corner || only_top(is_whole))) ||
        (even && width > 3 && width + others > 6))
        return true;

    // The line could be a header, and is unlike all others in a way that is seldom chance. Each
    // pattern needs enough columns or rows that ordinary data rarely shows it.
    const bool ordered = ascends(top) || descends(top);
    const bool stands_out =
        (even && width > 2) || (ordered && has_odd_name) || rare(are_years) ||
        only_top(is_geometric) || (has_name && width > 3 && is_whole(top) && rare(ascends)) ||
        (width > 4 && (only_top(ascends) || only_top(descends))) ||
        (width * others > 5 && (only_top(is_whole) || starts_with_outlier(rows)));
    if (!stands_out || !(has_name || (ordered && width > 2 && others > 2))) return false;
    throw Error(
        "line {} is unlike the lines below it, and may be a header of numbers or a row; say which "
        "with latent-import --header yes or --header no",
        first[0].line);
}

}  // namespace latent::formats
