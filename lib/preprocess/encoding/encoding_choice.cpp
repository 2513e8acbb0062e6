#include "preprocess/encoding/encoding_choice.hpp"

#include <cmath>
#include <set>

#include "math/random.hpp"
#include "parallel/parallel_for.hpp"
#include "preprocess/encoding/implications.hpp"
#include "preprocess/missing_values.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

constexpr Index max_rating_levels = 12;  // enough for a scale from 0 to 10, or for months
constexpr Index min_rows_per_level = 3;  // on average; else the values are few because the rows are
// Fewer discrete columns alone do not identify any classes (Allman, Matias and Rhodes 2009). Only
// the order of their values can.
constexpr Index min_latent_class_columns = 3;

// A spike is a value that many rows share, and far more than share the values beside it.
constexpr double min_spike_share = 0.05;
constexpr double min_spike_rows = 10;
constexpr double min_spike_ratio = 5;
constexpr Index min_tail_values = 3;  // beside the small counts, for a variance

// Beyond this width a covariance matrix needs more rows than most clusters have.
constexpr Index max_unprojected_width = 64;
constexpr Index rows_per_principal_component = 10;
constexpr Index min_principal_components = 8;
constexpr Index min_projection_rows = 2048;
constexpr Index projection_sample_values = 4'000'000;

std::vector<ValueCount> count_values(const Matrix<double>& sample, Index column) {
    auto values = observed_values(sample.view(), column);
    std::ranges::sort(values);
    std::vector<ValueCount> counts;
    for (const double value : values) {
        if (counts.empty() || counts.back().value != value) counts.push_back({value, 0});
        ++counts.back().count;
    }
    return counts;
}

/// The fewest rows that share a common value.
double common_count(std::span<const ValueCount> counts) {
    double total = 0;
    for (const ValueCount& each : counts) total += each.count;
    return std::max(min_spike_share * total, min_spike_rows);
}

/// Moves the spikes out of `counts`.
std::vector<double> take_spikes(std::vector<ValueCount>& counts, double common) {
    std::vector<double> spikes;
    for (Index i = 0, size = std::ssize(counts); i < size; ++i) {
        const double beside =
            std::max(i > 0 ? counts[i - 1].count : 0, i + 1 < size ? counts[i + 1].count : 0);
        if (counts[i].count >= std::max(common, min_spike_ratio * beside))
            spikes.push_back(counts[i].value);
    }
    std::erase_if(counts, [&](const ValueCount& each) {
        return std::ranges::binary_search(spikes, each.value);
    });
    return spikes;
}

/// Moves out of `counts` the lowest values up to the last common one, if those are few.
std::vector<double> take_small_counts(std::vector<ValueCount>& counts, double common) {
    Index small = std::ssize(counts);
    while (small > 0 && counts[small - 1].count < common) --small;
    if (small > max_rating_levels || std::ssize(counts) - small < min_tail_values) return {};
    std::vector<double> values(small);
    for (Index i = 0; i < small; ++i) values[i] = counts[i].value;
    counts.erase(counts.begin(), counts.begin() + small);
    return values;
}

/// Each column's distinct values, up to one more than a rating may have. All rows are read, since
/// a sample misses the rare values.
std::vector<std::set<double>> first_distinct_values(const RowSource& source) {
    std::vector<std::set<double>> found(source.columns());
    const auto is_open = [&](Index j) { return std::ssize(found[j]) <= max_rating_levels; };
    for_each_own_block(source, [&](Index /*first*/, const Array& block) {
        block.visit_numbers([&](auto values) {
            parallel_for(values.columns, [&](Index j) {
                for (Index i = 0; i < values.rows && is_open(j); ++i) {
                    if (!std::isnan(values(i, j)))
                        found[j].insert(static_cast<double>(values(i, j)));
                }
            });
        });
    });
    for (auto& values : found) {
        const auto all = ranks::all_gather(std::vector(values.begin(), values.end()));
        values.insert(all.begin(), all.end());
    }
    return found;
}

ColumnEncoding categorical_encoding(Index levels) {
    const auto codes = first_indices(levels);
    return {{codes.begin(), codes.end()}, false};
}

bool is_discrete(const ColumnSummary& column, const std::set<double>& distinct) {
    const Index levels = std::ssize(distinct);
    return levels > 0 && levels <= max_rating_levels &&
           column.values >= min_rows_per_level * levels;
}

/// `distinct` is empty if the column is to have no atoms.
ColumnEncoding numeric_encoding(const Summary& summary, Index j, const std::set<double>& distinct,
                                const std::optional<Transform>& transform) {
    if (is_discrete(summary.columns[j], distinct))
        return {{distinct.begin(), distinct.end()}, false};
    const Index levels = std::ssize(distinct);
    if (levels == 0 && transform) return {.transform = *transform};
    auto counts = count_values(summary.sample, j);
    const double common = common_count(counts);
    auto atoms = take_spikes(counts, common);
    const auto choose_transform = [&] {
        return transform ? *transform : transform_against_skew(counts);
    };
    const Transform chosen = choose_transform();
    if (levels <= max_rating_levels) return {.transform = chosen};
    if (chosen == Transform()) return {atoms};
    // A transform spreads out the small values of a count, and Gaussians would collapse onto them.
    const auto small = take_small_counts(counts, common);
    atoms.insert(atoms.end(), small.begin(), small.end());
    std::ranges::sort(atoms);
    return {atoms, true, small.empty() ? chosen : choose_transform()};
}

void require_in_domain(const Table& table, const Summary& summary, std::span<const Index> free,
                       const Encoding& encoding) {
    for (const Index d : encoding.continuous_columns()) {
        const ColumnEncoding& column = encoding.columns[d];
        const double minimum = summary.columns[free[d]].minimum;
        if (!std::isnan(column.transform(minimum))) continue;
        if (minimum == 0 && std::ranges::binary_search(column.atoms, 0)) continue;
        throw Error("--transform log needs positive values, but {} has {}; try arcsinh:C or auto",
                    table.schema.describe_column(free[d]), minimum);
    }
}

Projection fit_projection(const Table& table, std::span<const Index> free,
                          const Encoding& encoding) {
    const Rows values = with_columns(table.values, {free.begin(), free.end()});
    const Index size = std::max(min_projection_rows, projection_sample_values / values->columns());
    const Matrix<double> sample = encoding.continuous_parts(
        take(*values, Random(0, "projection").subset(values->rows(), size)));
    return Projection::fit(sample, std::clamp(values->rows() / rows_per_principal_component,
                                              min_principal_components, max_unprojected_width));
}

}  // namespace

bool is_wide(const Schema& schema, std::span<const Index> free) {
    return std::ranges::count_if(free, [&](Index j) { return !schema.is_categorical(j); }) >
           max_unprojected_width;
}

Encoding choose_encoding(const Table& table, const Summary& summary, std::span<const Index> free,
                         const EncodingOptions& options) {
    const bool project = options.infer_types && is_wide(table.schema, free);
    std::vector<std::set<double>> distinct(table.schema.width());
    if (options.infer_types && !project) distinct = first_distinct_values(*table.values);
    const auto is_rating = [&](Index j) {
        return !table.schema.is_categorical(j) && is_discrete(summary.columns[j], distinct[j]);
    };
    if (std::ssize(free) < min_latent_class_columns && std::ranges::all_of(free, is_rating))
        distinct.assign(distinct.size(), {});
    Encoding encoding{std::vector<ColumnEncoding>(free.size())};
    parallel_for(std::ssize(free), [&](Index d) {
        const Index j = free[d];
        encoding.columns[d] = table.schema.is_categorical(j)
                                  ? categorical_encoding(table.schema.level_count(j))
                                  : numeric_encoding(summary, j, distinct[j], options.transform);
    });
    require_in_domain(table, summary, free, encoding);
    if (options.infer_types && !encoding.levels().empty()) {
        const Rows sample =
            with_columns(rows_of(Array::of(summary.sample.view())), {free.begin(), free.end()});
        encoding.implications = find_implications(encoding, sample->all().to_matrix());
    }
    if (project) encoding.projection = fit_projection(table, free, encoding);
    return encoding;
}

}  // namespace latent
