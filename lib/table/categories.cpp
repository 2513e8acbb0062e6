#include "table/categories.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "table/annotations.hpp"
#include "table/numbers.hpp"

namespace latent {
namespace {

/// What all spellings of a number or a truth value have in common.
std::string loose_level(const std::string& level) {
    if (lowercase(level) == "true") return "1";
    if (lowercase(level) == "false") return "0";
    const auto number = is_code(level) ? std::nullopt : parse_double(level);
    return number ? fmt::to_string(*number) : level;
}

Feature feature_at(const Schema& schema, Index first) {
    const std::string& column = schema.columns[first];
    if (schema.is_categorical(first)) return {column, {first, 1}, schema.levels.at(column)};
    for (const auto& name : possible_categoricals(column)) {
        if (!schema.levels.contains(name)) continue;
        const Strings& levels = schema.levels.at(name);
        const IndexRange columns{first, std::ssize(levels)};
        if (column == indicator_name(name, levels[0]) && columns.end() <= schema.width())
            return {name, columns, levels, true};
    }
    return {column, {first, 1}};
}

/// Ties, as among sampled zeros and ones, go to the first from `start` on.
Index largest_indicator(std::span<const double> indicators, Index start) {
    const Index count = std::ssize(indicators);
    Index best = start % count;
    for (Index k = start; k < start + count; ++k) {
        if (indicators[k % count] > indicators[best]) best = k % count;
    }
    return best;
}

Strings all_levels(const RowSource& values) {
    LevelCounts counts;
    count_levels(values, counts);
    if (std::ssize(counts) > most_levels)
        throw Error("it has more than {}", counted(most_levels, "different value"));
    return sorted_levels(counts);
}

}  // namespace

void count_levels(const RowSource& values, LevelCounts& counts) {
    const Index step = block_rows(1);
    for (Index first = 0; first < values.rows() && std::ssize(counts) <= most_levels;
         first += step) {
        const Array block = values.block(first, std::min(step, values.rows() - first));
        for (const auto& level : as_names(block)) {
            if (!level.empty()) ++counts[level];
        }
    }
}

Strings sorted_levels(const LevelCounts& counts) {
    Strings levels;
    for (const auto& entry : counts) levels.push_back(entry.first);
    const auto is_finite = [](const std::string& level) {
        return std::isfinite(parse_double(level).value_or(NAN));
    };
    if (std::ranges::all_of(levels, is_finite)) std::ranges::stable_sort(levels, {}, parse_double);
    return levels;
}

Rows level_codes(const RowSource& values, const Strings& levels, LevelCounts& unknown) {
    std::unordered_map<std::string, Index> numbers;
    for (Index k = 0; k < std::ssize(levels); ++k) numbers.emplace(levels[k], k);
    for (Index k = 0; k < std::ssize(levels); ++k) numbers.emplace(loose_level(levels[k]), k);
    const Array codes(Type::float32, {values.rows(), 1});
    for_each_name(values, [&](Index row, const std::string& level) {
        auto found = numbers.find(level);
        if (found == numbers.end()) found = numbers.find(loose_level(level));
        codes.as<float>()[row] = found == numbers.end() ? NAN : static_cast<float>(found->second);
        if (found == numbers.end() && !level.empty()) ++unknown[level];
    });
    return rows_of(codes);
}

CodedColumn::CodedColumn(const RowSource& values) : CodedColumn(values, all_levels(values)) {}

CodedColumn::CodedColumn(const RowSource& values, Strings known) : levels(std::move(known)) {
    LevelCounts unknown;
    const Array numbers = level_codes(values, levels, unknown)->all();
    codes.reserve(values.rows());
    for (const float code : numbers.as<float>())
        codes.push_back(std::isnan(code) ? -1 : static_cast<std::int32_t>(code));
}

std::string indicator_name(const std::string& column, const std::string& level) {
    return column + '=' + level;
}

Strings possible_categoricals(const std::string& column) {
    Strings names;
    for (auto at = column.find('='); at != std::string::npos; at = column.find('=', at + 1))
        names.push_back(column.substr(0, at));
    return names;
}

std::vector<Feature> features_of(const Schema& schema) {
    std::vector<Feature> features;
    for (Index j = 0; j < schema.width(); j = features.back().columns.end())
        features.push_back(feature_at(schema, j));
    return features;
}

Strings feature_names(const Schema& schema) {
    Strings names;
    for (const Feature& feature : features_of(schema)) names.push_back(feature.name);
    return names;
}

std::vector<Index> numeric_columns(const Schema& schema) {
    std::vector<Index> columns;
    for (const Feature& feature : features_of(schema)) {
        if (!feature.is_categorical()) columns.push_back(feature.columns.first);
    }
    return columns;
}

Schema numeric_part(const Schema& schema) {
    if (schema.levels.empty()) return schema;
    return schema.with_columns(take(schema.columns, numeric_columns(schema)));
}

Strings level_names(MatrixView<const double> rows, const Feature& feature) {
    const auto last = static_cast<double>(feature.levels.size() - 1);
    Strings names(rows.rows);
    for (Index i = 0; i < rows.rows; ++i) {
        const auto own = rows.row(i).subspan(feature.columns.first, feature.columns.count);
        if (std::isnan(own[0])) continue;
        names[i] = feature.levels[feature.one_hot ? largest_indicator(own, i)
                                                  : std::lround(std::clamp(own[0], 0.0, last))];
    }
    return names;
}

}  // namespace latent
