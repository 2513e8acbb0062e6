#include "zsl/validation/cross_validation.hpp"

#include <cassert>
#include <cmath>

#include "math/eigen.hpp"
#include "table/cache.hpp"
#include "table/sampling.hpp"

namespace latent::zsl {
namespace {

constexpr Index held_out_parts = 5;       // one part in so many, of classes and of rows
constexpr Index least_class_quota = 8;    // leaves rows both to train on and to test
constexpr Index most_test_rows = 4096;    // of a fold; more would hardly sharpen its score
constexpr Index held_out_in_total = 100;  // classes over all folds: they make most of the noise
constexpr Index most_folds = 20;

Groups rows_by_class(const std::vector<Index>& labels, Index classes) {
    Groups groups(classes);
    for (Index row = 0; row < std::ssize(labels); ++row) groups[labels[row]].push_back(row);
    return groups;
}

/// The most rows that a class may keep if all are to have no more than `total`.
Index class_quota(const Groups& groups, Index total) {
    std::vector<Index> sizes;
    for (const auto& group : groups) sizes.push_back(std::ssize(group));
    std::ranges::sort(sizes);
    for (Index c = 0; c < std::ssize(sizes); total -= sizes[c++]) {
        const Index share = total / (std::ssize(sizes) - c);
        if (share < sizes[c]) return std::max(share, least_class_quota);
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
            held = (held + 2) / held_out_parts;  // rounded, which leaves two rows for a variance
        }
        random.shuffle(rows);
        fold.test.insert(fold.test.end(), rows.begin(), rows.begin() + held);
        fold.training.insert(fold.training.end(), rows.begin() + held, rows.end());
    }
    std::ranges::sort(fold.training);
    fold.test = take(fold.test, random.subset(std::ssize(fold.test), most_test_rows));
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
    const auto sample =
        stratified_sample(groups, class_quota(groups, most_rows.value_or(std::ssize(all_labels))),
                          Random(seed, "study"));
    table = {with_rows(all.values, sample), all.schema};
    table.values = most_rows ? in_memory(table.values) : cache_rows(table.values);
    labels = take(all_labels, sample);
    if (classes() < 3) return;

    // Repeated k-fold: the classes are shuffled again when each has been held out.
    groups = rows_by_class(labels, classes());
    const Index held =
        std::min(std::max<Index>(divide_up(classes(), held_out_parts), 2), classes() - 2);
    const Index per_repeat = classes() / held;
    const Index count =
        most_rows ? std::clamp(held_out_in_total / held, held_out_parts, most_folds) : 1;
    auto order = first_indices(classes());
    for (Index i = 0; i < count; ++i) {
        if (i % per_repeat == 0) Random(seed, "deal", i).shuffle(order);
        folds.push_back(make_fold(groups, std::span(order).subspan(i % per_repeat * held, held),
                                  Random(seed, "fold", i)));
    }
}

FoldCodes::FoldCodes(const ClassCrossValidation& cv, const Fold& fold, const Matrix<float>& codes)
    : statistics(cv.classes(), codes.columns()), test(take(codes, fold.test)) {
    assert(codes.rows() == cv.rows());
    for (const Index row : fold.training) statistics.add_row(cv.labels[row], codes.row(row));
}

FoldCosts FoldCodes::costs(const ClassCrossValidation& cv, const Fold& fold,
                           const KernelParams& kernel) const {
    const ClassRegression regression(cv.attributes, fold.seen, statistics, kernel);
    return regression.predict(statistics).costs(test.view());
}

bool CvScore::clearly_beats(const CvScore& other) const {
    constexpr double least_error = 0.002;  // for when all classes gain alike
    if (other.class_accuracies.empty()) return true;
    const Eigen::RowVectorXd gains = as_eigen(class_accuracies) - as_eigen(other.class_accuracies);
    const auto count = static_cast<double>(gains.size());
    const double variance =
        (gains.array() - gains.mean()).square().mean() / std::max(count - 1, 1.0);
    return score() - other.score() > std::sqrt(std::max(variance, least_error * least_error));
}

}  // namespace latent::zsl
