#include "zsl/validation/cross_validation.hpp"

#include "table/cache.hpp"
#include "table/sampling.hpp"
#include "table/views.hpp"

namespace latent::zsl {
namespace {

Groups rows_by_class(const std::vector<Index>& labels, Index classes) {
    Groups groups(classes);
    for (Index row = 0; row < std::ssize(labels); ++row) groups[labels[row]].push_back(row);
    return groups;
}

/// The most rows that a class may keep if all are to have no more than `total`; at least 8.
Index class_quota(const Groups& groups, Index total) {
    std::vector<Index> sizes;
    for (const auto& group : groups) sizes.push_back(std::ssize(group));
    std::ranges::sort(sizes);
    for (Index c = 0; c < std::ssize(sizes); total -= sizes[c++]) {
        const Index share = total / (std::ssize(sizes) - c);
        if (share < sizes[c]) return std::max<Index>(share, 8);
    }
    return sizes.back();
}

Fold make_fold(Groups groups, std::span<const Index> unseen, Random random) {
    Fold fold;
    for (Index c = 0; c < std::ssize(groups); ++c) {
        auto& rows = groups[c];
        Index held = std::ssize(rows);
        if (std::ranges::count(unseen, c) == 0) {
            fold.seen.push_back(c);
            held = (held + 2) / 5;  // two rows are needed to measure a spread
        }
        random.shuffle(rows);
        fold.test.insert(fold.test.end(), rows.begin(), rows.begin() + held);
        fold.training.insert(fold.training.end(), rows.begin() + held, rows.end());
    }
    std::ranges::sort(fold.training);
    fold.test = take(fold.test, random.subset(std::ssize(fold.test), 4096));
    return fold;
}

}  // namespace

std::vector<Index> numbered_among(std::span<const Index> seen, std::vector<Index> labels) {
    for (Index& label : labels) label = std::ranges::lower_bound(seen, label) - seen.begin();
    return labels;
}

ClassCrossValidation::ClassCrossValidation(const Table& all, const std::vector<Index>& all_labels,
                                           Matrix<double> seen_attributes,
                                           std::optional<Index> most_rows, Index seed)
    : attributes(std::move(seen_attributes)) {
    Groups groups = rows_by_class(all_labels, classes());
    const auto rows =
        some_of_each(groups, class_quota(groups, most_rows.value_or(std::ssize(all_labels))),
                     Random(seed, "study"));
    table = {with_rows(all.values, rows), all.schema};
    table.values = most_rows ? in_memory(table.values) : cache_rows(table.values);
    labels = take(all_labels, rows);
    if (classes() < 3) return;

    // Few classes are dealt out several times over, since it is they that make a trial noisy.
    groups = rows_by_class(labels, classes());
    const Index held = std::min(std::max<Index>(divide_up(classes(), 5), 2), classes() - 2);
    const Index per_deal = classes() / held;
    auto deal = first_indices(classes());
    for (Index i = 0; i < (most_rows ? std::clamp<Index>(100 / held, 5, 20) : 1); ++i) {
        if (i % per_deal == 0) Random(seed, "deal", i).shuffle(deal);
        folds.push_back(make_fold(groups, std::span(deal).subspan(i % per_deal * held, held),
                                  Random(seed, "fold", i)));
    }
}

Fold ClassCrossValidation::whole() const {
    return {first_indices(classes()), first_indices(std::ssize(labels)), {}};
}

}  // namespace latent::zsl
