#include "profile/profile.hpp"

#include <functional>
#include <map>
#include <mutex>

#include "metrics/clustering.hpp"
#include "profile/annotation_columns.hpp"
#include "profile/totals.hpp"
#include "table/views.hpp"

namespace latent::profile {
namespace {

/// Each takes 72 bytes until it is written.
constexpr Index most_profile_rows = 10'000'000;

/// Keeps the most telling columns of each group. Any thread may add to it.
class Ranking {
public:
    Ranking(Index groups, Index top, bool markers)
        : kept_(groups), cutoffs_(groups), top_(top), markers_(markers) {
        for (auto& contrasts : kept_) contrasts.reserve(top);
    }

    void add(Index column, std::span<const Contrast> by_group) {
        const std::scoped_lock lock(mutex_);
        for (Index g = 0; g < std::ssize(kept_); ++g) offer(g, column, by_group[g]);
    }

    /// The levels of a categorical column, numbered from `first`, in time that is linear in the
    /// rows and the output. Of the levels that a group lacks, the ranking depends only on their
    /// frequencies, so no more than `top` of those are compared.
    void add_levels(Index first, const CodedColumn& column, const CodedColumn& groups) {
        std::vector<std::vector<std::int32_t>> codes_by_group(kept_.size());
        std::vector<Index> frequencies(column.levels.size());
        Index rows = 0;
        for (std::size_t row = 0; row < column.codes.size(); ++row) {
            if (column.codes[row] < 0 || groups.codes[row] < 0) continue;
            codes_by_group[groups.codes[row]].push_back(column.codes[row]);
            ++frequencies[column.codes[row]];
            ++rows;
        }
        auto if_lacking = first_indices(std::ssize(frequencies));  // the most telling first
        std::ranges::stable_sort(if_lacking, std::greater(), [&](Index level) {
            return strength(-static_cast<double>(frequencies[level]));
        });
        const std::scoped_lock lock(mutex_);
        for (Index g = 0; g < std::ssize(kept_); ++g) {
            const auto& codes = codes_by_group[g];
            std::map<Index, Index> counts;
            for (const Index level : codes) ++counts[level];
            const Index wanted = std::min(std::ssize(counts) + top_, std::ssize(frequencies));
            // In a group without values all levels tie, and keep their order.
            for (Index i = 0; std::ssize(counts) < wanted; ++i)
                counts.try_emplace(codes.empty() ? i : if_lacking[i]);
            for (const auto& [level, count] : counts) {
                offer(g, first + level,
                      contrast_level({std::ssize(codes), count}, {rows, frequencies[level]}));
            }
        }
    }

    std::vector<std::vector<Contrast>> finish() {
        for (auto& contrasts : kept_) sort_and_cut(contrasts);
        return std::move(kept_);
    }

private:
    using Priority = std::tuple<double, bool, double, Index>;

    /// Higher is more telling. Of the two levels of a binary column, that of the group comes first.
    double strength(double signed_value) const {
        if (std::isnan(signed_value)) return -HUGE_VAL;
        return markers_ ? signed_value : std::abs(signed_value);
    }

    Priority priority(const Contrast& contrast) const {
        return {strength(contrast.z_score), contrast.z_score > 0, strength(contrast.effect_size),
                -contrast.column};
    }

    void offer(Index group, Index column, Contrast contrast) {
        contrast.column = column;
        if (cutoffs_[group] && priority(contrast) < *cutoffs_[group]) return;
        kept_[group].push_back(contrast);
        if (std::ssize(kept_[group]) / 2 <= top_) return;
        sort_and_cut(kept_[group]);
        cutoffs_[group] = priority(kept_[group].back());
    }

    void sort_and_cut(std::vector<Contrast>& contrasts) const {
        std::ranges::sort(contrasts, std::greater(), std::bind_front(&Ranking::priority, this));
        contrasts.resize(std::min(top_, std::ssize(contrasts)));
    }

    std::vector<std::vector<Contrast>> kept_;
    std::vector<std::optional<Priority>> cutoffs_;  ///< of the last one that a cut has left
    Index top_;
    bool markers_;  ///< only high values tell
    std::mutex mutex_;
};

std::vector<Index> group_sizes(const CodedColumn& groups) {
    std::vector<Index> sizes(groups.levels.size());
    for (const Index group : groups.codes) {
        if (group >= 0) ++sizes[group];
    }
    return sizes;
}

/// The table of a document by columns. Counts come back scaled to the median library size.
class DataColumns {
public:
    DataColumns(const Table& table, std::optional<bool> counts, Progress& progress)
        : store_(table.schema.width()), totals_(table) {
        for_each_nonzero_block(*table.values, [&](std::span<const Nonzero> values) {
            progress.advance(values[0].row / static_cast<double>(table.values->rows()), "reading");
            totals_.add(values);
            store_.add(values);
        });
        if (!(counts ? *counts : totals_.look_like_counts())) return;
        if (totals_.has_negative_values())
            throw Error("it has negative values, so they are no counts; leave out --counts");
        median_total_ = totals_.median_of_rows();
        progress.note(
            fmt::format("taking the values as counts, and scaling each row to the median "
                        "total, {}; see --counts",
                        *median_total_));
    }

    bool are_counts() const { return median_total_.has_value(); }

    void rank(const CodedColumn& groups, Ranking& ranking) const {
        const auto sizes = group_sizes(groups);
        store_.for_each_column([&](Index column, std::span<Nonzero> values) {
            // Dividing first keeps equal fractions tied.
            for (Nonzero& count : median_total_ ? values : std::span<Nonzero>())
                count.value = count.value / totals_.of_row(count.row) * *median_total_;
            ranking.add(column, contrast_groups(values, groups, sizes, are_counts()));
        });
    }

private:
    ColumnStore store_;
    TableTotals totals_;
    std::optional<double> median_total_;
};

void rank_numbers(const RowSource& column, Index number, const CodedColumn& groups,
                  Ranking& ranking) {
    std::vector<Nonzero> values;
    for_each_nonzero_block(column, [&](std::span<const Nonzero> block) {
        values.insert(values.end(), block.begin(), block.end());
    });
    ranking.add(number, contrast_groups(values, groups, group_sizes(groups), false));
}

/// Those of the table, and then those that the annotations give.
Strings profiled_names(const store::Document& document, std::span<const AnnotationColumn> entries,
                       Progress& progress) {
    Strings names = document.has_table() ? document.table().schema.columns : Strings();
    Strings shown = names;
    for (const AnnotationColumn& entry : entries) {
        shown.push_back(entry.name);
        if (entry.levels.empty()) names.push_back(entry.name);
        for (const auto& level : entry.levels) names.push_back(indicator_name(entry.name, level));
    }
    if (names.empty())
        throw Error("{} has no other columns of numbers or categories to describe", document.name);
    progress.note(fmt::format("comparing them in {} ({})", counted(std::ssize(shown), "column"),
                              listed(shown)));
    return names;
}

/// The groups in the entry or column `name`, which leaves the document's data.
CodedColumn take_groups(store::Document& document, const std::string& name, Progress& progress) {
    const Rows values = document.set_aside(name);
    const std::string place = fmt::format("{}: cannot group by {}", document.name, in_quotes(name));
    CodedColumn groups = within(place, [&] { return CodedColumn(*values); });
    if (groups.levels.empty()) throw Error("{}: it has no values", place);
    const Index missing = std::ranges::count(groups.codes, -1);
    progress.note(fmt::format(
        "{}: {} in {} by {}{}", document.name, counted(values->rows() - missing, "row"),
        counted(std::ssize(groups.levels), "group"), name,
        missing > 0 ? fmt::format("; leaving out {} more that lack a value", missing) : ""));
    return groups;
}

}  // namespace

Profile profile_groups(store::Document document, const std::string& by,
                       const ProfileOptions& options, Progress& progress) {
    if (document.row_count() > std::numeric_limits<std::int32_t>::max())
        throw Error("{} has over 2^31 rows; draw a sample with latent-select", document.name);
    const CodedColumn groups = take_groups(document, by, progress);
    if (groups.levels.size() == 1)
        progress.warn("there is only one group, and so nothing to compare it with");
    const auto entries = annotation_columns(document, document.find_column(by)->name, progress);
    Profile profile{groups.levels, profiled_names(document, entries, progress)};
    const Index top =
        std::min(options.top.value_or(most_profile_rows), std::ssize(profile.columns));
    if (top * std::ssize(profile.groups) > most_profile_rows) {
        throw Error("{} and {} make more than the limit of 10 million rows; give a smaller --top",
                    counted(std::ssize(profile.groups), "group"), counted(top, "column"));
    }

    const Table table = document.has_table() ? document.table() : Table();
    std::optional<DataColumns> data;
    if (table.values) within(document.name, [&] { data.emplace(table, options.counts, progress); });
    profile.counts = data && data->are_counts();
    Ranking ranking(std::ssize(profile.groups), top, profile.counts);
    if (data) data->rank(groups, ranking);
    for (Index column = table.schema.width(); const AnnotationColumn& entry : entries) {
        if (entry.levels.empty()) {
            rank_numbers(*entry.values, column++, groups, ranking);
        } else {
            ranking.add_levels(column, CodedColumn(*entry.values, entry.levels), groups);
            column += std::ssize(entry.levels);
        }
    }
    profile.contrasts = ranking.finish();
    return profile;
}

std::vector<Report> crosstab(store::Document document, const std::string& by,
                             const std::string& across, Progress& progress) {
    constexpr Index most_cells = 1'000'000;  // far more than anyone reads
    const CodedColumn groups = take_groups(document, by, progress);
    const CodedColumn samples = take_groups(document, across, progress);
    if (std::ssize(groups.levels) * std::ssize(samples.levels) > most_cells)
        throw Error("{} and {} make more than the limit of a million cells; choose coarser groups",
                    in_quotes(by), in_quotes(across));
    const Matrix<double> counts = metrics::tabulate(groups, samples).counts;
    std::vector<Report> rows(counts.rows());
    for (Index g = 0; g < counts.rows(); ++g) {
        rows[g].add("cluster", groups.levels[g]);
        for (Index s = 0; s < counts.columns(); ++s) {
            const std::string& level = samples.levels[s];
            rows[g].add(level == "cluster" ? indicator_name(across, level) : level,
                        static_cast<Index>(counts(g, s)));
        }
    }
    return rows;
}

}  // namespace latent::profile
