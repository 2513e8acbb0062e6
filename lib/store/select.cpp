#include "store/select.hpp"

#include <cmath>
#include <set>

#include "table/sampling.hpp"
#include "table/selection.hpp"

namespace latent::store {
namespace {

/// An entry of /rows, or else a column of the data.
Rows values_named(const Document& document, const std::string& name) {
    if (Rows entry = document.rows.find(name)) return entry;
    const bool was_renamed = lowercase(name) == "class" || lowercase(name) == "target";
    if (Rows labels = document.rows.find("label"); labels && was_renamed) return labels;
    Strings present = document.rows.names();
    if (document.data) {
        const Strings& columns = document.data->schema.columns;
        if (const auto at = position(columns, name))
            return with_columns(document.data->values, {*at});
        present.insert(present.end(), columns.begin(), columns.end());
    }
    throw Error("has no entry or column {}; it has {}", in_quotes(name), listed(present));
}

void keep_classes(std::vector<Index>& rows, const Strings& labels, const Strings& classes,
                  Progress& progress) {
    const std::set wanted(classes.begin(), classes.end());
    std::set absent = wanted;
    for (const auto& label : labels) absent.erase(label);
    if (!absent.empty()) {
        Strings quoted;
        std::ranges::transform(absent, std::back_inserter(quoted), in_quotes);
        progress.warn(fmt::format("no row has the label {}", listed(quoted)));
    }
    std::erase_if(rows, [&](Index row) { return !wanted.contains(labels[row]); });
}

void keep_ranges(std::vector<Index>& rows, const std::vector<RowRange>& ranges, Index count) {
    for (const auto& [first, last] : ranges) {
        if (last.value_or(first) > count)
            throw Error("has only {}, but --range reaches {}", counted(count, "row"),
                        last.value_or(first));
    }
    std::erase_if(rows, [&](Index row) {
        return std::ranges::none_of(ranges, [&](const RowRange& range) {
            return row + 1 >= range.first && row < range.last.value_or(count);
        });
    });
}

std::vector<Index> share_of(const std::vector<Index>& rows, const Document& document,
                            const Selection& selection) {
    const double wanted = selection.fraction.value() * static_cast<double>(rows.size());
    Random random(selection.seed, "fraction");
    if (selection.group.empty())
        return take(rows, random.subset(std::ssize(rows), std::lround(wanted)));
    const Strings names = as_names(*values_named(document, selection.group));
    Groups groups = group_rows(rows, names);
    for (const Index row : rows) {
        if (names[row].empty()) groups.push_back({row});
    }
    return whole_groups(groups, wanted, random);
}

}  // namespace

std::vector<Index> choose_rows(const Document& document, const Selection& selection,
                               Progress& progress) {
    const auto all = first_indices(document.row_count());
    auto rows = all;
    if (selection.classes) keep_classes(rows, document.labels(), *selection.classes, progress);
    for (const Condition& condition : selection.conditions) {
        const auto passed = condition.test(*values_named(document, condition.name));
        if (condition.relation == "!=" && !condition.value.empty() &&
            std::ranges::count(passed, false) == 0)
            progress.warn(
                fmt::format("no row has the {} {}", condition.name, in_quotes(condition.value)));
        std::erase_if(rows, [&](Index row) { return !passed[row]; });
    }
    if (!selection.ranges.empty()) keep_ranges(rows, selection.ranges, std::ssize(all));
    if (selection.fraction) rows = share_of(rows, document, selection);
    if (selection.per_class) {
        const Groups classes = group_rows(rows, document.labels());
        const auto small = std::ranges::count_if(
            classes, [&](const auto& group) { return std::ssize(group) < selection.per_class; });
        if (small > 0) {
            progress.warn(fmt::format("there are fewer than {} in {}",
                                      counted(*selection.per_class, "row"),
                                      counted(small, "class")));
        }
        rows = some_of_each(classes, *selection.per_class, Random(selection.seed, "per class"));
    }
    if (!selection.invert) return rows;
    std::vector<Index> others;
    std::ranges::set_difference(all, rows, std::back_inserter(others));
    return others;
}

Document with_rows(Document document, const std::vector<Index>& rows) {
    if (document.data) document.data->values = latent::with_rows(document.data->values, rows);
    for (Rows* values : {&document.embedding, &document.embedding_logvar, &document.probabilities})
        *values = latent::with_rows(*values, rows);
    Annotations kept;
    for (const auto& [name, values] : document.rows)
        kept.add(name, latent::with_rows(values, rows));
    document.rows = kept;
    return document;
}

}  // namespace latent::store
