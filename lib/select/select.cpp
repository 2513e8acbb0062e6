#include "select/select.hpp"

#include <cmath>
#include <set>

#include "table/sampling.hpp"
#include "table/views.hpp"

namespace latent::store {
namespace {

Rows require_column(const Document& document, const std::string& name) {
    if (const auto column = document.find_column(name)) return column->values;
    throw Error("has no entry or column {}; it has {}", in_quotes(name),
                listed(document.column_names()));
}

/// The sum of each row's values, or how many of them are not 0. Missing values count in neither.
Rows row_totals(const Rows& values, bool count_only) {
    return lazy_rows(Type::float64, {values->rows()}, [=](Index first, Index count) {
        Matrix<double> totals(count, 1);
        for_each_sparse_block(*values, {first, count}, [&](Index start, const SparseBlock& block) {
            const auto numbers = block.values.to_vector<double>();
            for (Index i = 0; i < block.rows(); ++i) {
                double total = 0;
                for (Index at = block.starts[i]; at < block.starts[i + 1]; ++at) {
                    if (!std::isnan(numbers[at])) total += count_only ? 1 : numbers[at];
                }
                totals(start - first + i, 0) = total;
            }
        });
        return Array::of(totals.view());
    });
}

/// What a condition tests: the entry or column of that name, or else a statistic of the data.
Rows values_to_test(const Document& document, const std::string& name) {
    const bool statistic = name == "total" || name == "nonzero";
    if (!statistic || document.find_column(name)) return require_column(document, name);
    if (!document.data) {
        throw Error("has no data to compute {} from; select the rows before fitting a model",
                    in_quotes(name));
    }
    return row_totals(document.data->values, name == "nonzero");
}

void keep_classes(std::vector<bool>& kept, const RowSource& labels, const Strings& classes,
                  Progress& progress) {
    const std::set wanted(classes.begin(), classes.end());
    std::set absent = wanted;
    for_each_name(labels, [&](Index row, const std::string& label) {
        absent.erase(label);
        if (!wanted.contains(label)) kept[row] = false;
    });
    Strings quoted;
    std::ranges::transform(absent, std::back_inserter(quoted), in_quotes);
    if (!quoted.empty()) progress.warn("no row has the label " + listed(quoted));
}

void keep_ranges(std::vector<bool>& kept, const std::vector<RowRange>& ranges) {
    const Index count = std::ssize(kept);
    for (const auto& [first, last] : ranges) {
        if (last.value_or(first) > count)
            throw Error("has only {}, but --range reaches {}", counted(count, "row"),
                        last.value_or(first));
    }
    for (Index row = 0; row < count; ++row) {
        kept[row] = kept[row] && std::ranges::any_of(ranges, [&](const RowRange& range) {
                        return row + 1 >= range.first && row < range.last.value_or(count);
                    });
    }
}

void keep_only(std::vector<bool>& kept, std::span<const Index> rows) {
    kept.assign(kept.size(), false);
    for (const Index row : rows) kept[row] = true;
}

void keep_fraction(std::vector<bool>& kept, const Document& document, const Selection& selection) {
    const Index rows = std::ranges::count(kept, true);
    const double wanted = selection.fraction.value() * static_cast<double>(rows);
    Random random(selection.seed, "fraction");
    if (selection.group.empty()) {
        const auto chosen = random.subset_mask(rows, std::lround(wanted));
        for (Index row = 0, at = 0; row < std::ssize(kept); ++row)
            kept[row] = kept[row] && chosen[at++];
        return;
    }
    auto [groups, ungrouped] = group_rows(kept, *require_column(document, selection.group));
    groups.reserve(groups.size() + ungrouped.size());
    for (const Index row : ungrouped) groups.push_back({row});
    keep_only(kept, sample_whole_groups(groups, wanted, random));
}

void keep_per_class(std::vector<bool>& kept, const RowSource& labels, Index count, Index seed,
                    Progress& progress) {
    const Groups classes = group_rows(kept, labels).groups;
    const auto small = std::ranges::count_if(
        classes, [&](const auto& group) { return std::ssize(group) < count; });
    if (small > 0) {
        progress.warn(fmt::format("there are fewer than {} in {}", counted(count, "row"),
                                  counted(small, "class")));
    }
    keep_only(kept, stratified_sample(classes, count, Random(seed, "per class")));
}

}  // namespace

RowRange RowRange::parse(std::string_view text) {
    const Strings ends = split(replace_all(text, "..", "-"), '-');
    const auto first = ends.size() == 2 && ends[0].empty() ? 1 : parse_integer(trim(ends[0]));
    const auto last = parse_integer(trim(ends.back()));
    if (ends.size() > 2 || first < 1 || (last ? last < first : !ends.back().empty())) {
        throw UsageError("--range {} must be FIRST..LAST, counted from 1, such as 1..100",
                         in_quotes(text));
    }
    return {first.value(), last};
}

RowSet choose_rows(const Document& document, const Selection& selection, Progress& progress) {
    std::vector<bool> kept(document.row_count(), true);
    if (selection.classes)
        keep_classes(kept, *document.label_column(), *selection.classes, progress);
    for (const Condition& condition : selection.conditions) {
        const auto passed =
            condition.test(*values_to_test(document, condition.name), document.number_style());
        if (condition.relation == "!=" && !condition.value.empty() &&
            std::ranges::count(passed, false) == 0)
            progress.warn(
                fmt::format("no row has the {} {}", condition.name, in_quotes(condition.value)));
        for (std::size_t row = 0; row < kept.size(); ++row) kept[row] = kept[row] && passed[row];
    }
    if (!selection.ranges.empty()) keep_ranges(kept, selection.ranges);
    if (selection.fraction) keep_fraction(kept, document, selection);
    if (selection.per_class)
        keep_per_class(kept, *document.label_column(), *selection.per_class, selection.seed,
                       progress);
    if (selection.invert) kept.flip();
    return RowSet(std::move(kept));
}

Document with_rows(Document document, const RowSet& rows) {
    if (rows.size() < document.row_count()) {
        document.selected = true;
        document.fingerprints.values = nullptr;
    }
    if (document.data) document.data->values = latent::with_rows(document.data->values, rows);
    for (Rows* values : {&document.embedding, &document.embedding_logvar, &document.probabilities})
        *values = latent::with_rows(*values, rows);
    document.rows.transform([&](const Rows& values) { return latent::with_rows(values, rows); });
    return document;
}

}  // namespace latent::store
