#include "zsl/validation/cross_validation.hpp"

#include <cassert>
#include <cmath>
#include <limits>

#include "math/eigen.hpp"
#include "parallel/parallel_for.hpp"
#include "table/cache.hpp"
#include "table/sampling.hpp"

namespace latent::zsl {
namespace {

constexpr Index held_out_parts = 5;     // one part in so many, of classes and of rows
constexpr Index least_class_quota = 8;  // leaves rows both to train on and to test
/// More would hardly sharpen a score, and the search holds the codes of them all.
constexpr Index most_test_rows_of_a_fold = 4096;
constexpr Index most_test_rows = held_out_parts * most_test_rows_of_a_fold;
constexpr Index least_test_rows = 2000;  // over all folds, if no class is held out
/// Held-out classes over all folds, which make most of the noise. Few classes are each held out
/// repeatedly, and of many not all need be.
constexpr Index least_held_out = 100;
constexpr Index enough_held_out = 500;
constexpr Index most_folds = 20;
constexpr Index most_subsample_rows = 16'384;
constexpr Index most_subsample_values = Index{1} << 28;

Index number_among(std::span<const Index> seen, Index label) {
    const auto found = std::ranges::equal_range(seen, label);
    return found.empty() ? no_label : found.begin() - seen.begin();
}

/// The rows of each of the `chosen` classes, which ascend.
Groups rows_by_class(const std::vector<Index>& labels, std::span<const Index> chosen) {
    Groups groups(chosen.size());
    for (Index row = 0; row < std::ssize(labels); ++row) {
        if (const Index c = number_among(chosen, labels[row]); c != no_label)
            groups[c].push_back(row);
    }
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

std::vector<Index> balanced_sample(const std::vector<Index>& labels, std::span<const Index> seen,
                                   std::optional<Index> most_rows, Index seed) {
    const Groups groups = rows_by_class(labels, seen);
    return stratified_sample(groups, class_quota(groups, most_rows.value_or(std::ssize(labels))),
                             Random(seed, "study"));
}

Index fold_count(Index held_out_classes, Index rows) {
    if (held_out_classes > 0) {
        const Index each_once =
            std::min(held_out_parts, divide_up(enough_held_out, held_out_classes));
        return std::clamp(least_held_out / held_out_classes, each_once, most_folds);
    }
    return std::clamp<Index>(least_test_rows * held_out_parts / rows, 1, most_folds);
}

Fold make_fold(Groups groups, std::span<const Index> unseen, Index most_tested, Random random) {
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
    fold.test = take(fold.test, random.subset(std::ssize(fold.test), most_tested));
    return fold;
}

}  // namespace

std::vector<Index> numbered_among(std::span<const Index> seen, std::vector<Index> labels) {
    for (Index& label : labels) label = number_among(seen, label);
    return labels;
}

std::vector<std::uint8_t> Fold::unseen_among(Index classes) const {
    std::vector<std::uint8_t> unseen(classes, 1);
    for (const Index c : seen) unseen[c] = 0;
    return unseen;
}

std::optional<Index> FoldPlan::usual_held_out(Index classes) {
    if (classes < 3) return {};
    return std::min(std::max<Index>(divide_up(classes, held_out_parts), 2), classes - 2);
}

Index FoldPlan::usual_most_rows(const Schema& schema) {
    return std::min(most_subsample_rows, most_subsample_values / schema.width());
}

ClassCrossValidation::ClassCrossValidation(const Examples& examples,
                                           const Matrix<double>& all_attributes,
                                           std::span<const Index> seen, const FoldPlan& plan)
    : attributes(take(all_attributes, seen)) {
    const auto& [held, most_rows, seed] = plan;
    const auto sample = balanced_sample(examples.labels, seen, most_rows, seed);
    table = {with_rows(examples.table.values, sample), examples.table.schema};
    table.values = most_rows ? in_memory(table.values) : cache_rows(table.values);
    labels = numbered_among(seen, take(examples.labels, sample));
    if (!held) return;

    // Repeated k-fold: the classes are shuffled again when each has been held out.
    const Groups groups = rows_by_class(labels, first_indices(classes()));
    const Index per_repeat = *held > 0 ? classes() / *held : 1;
    const Index count = most_rows ? fold_count(*held, rows()) : 1;
    const Index most_tested = std::min(most_test_rows_of_a_fold, most_test_rows / count);
    auto order = first_indices(classes());
    for (Index i = 0; i < count; ++i) {
        if (i % per_repeat == 0) Random(seed, "deal", i).shuffle(order);
        folds.push_back(make_fold(groups, std::span(order).subspan(i % per_repeat * *held, *held),
                                  most_tested, Random(seed, "fold", i)));
    }
}

std::vector<FoldCosts> ClassCrossValidation::costs(
    Callback<FoldCosts(Index, const Fold&)> of_fold) const {
    std::vector<FoldCosts> result(folds.size());
    parallel_for(std::ssize(folds), [&](Index f) { result[f] = of_fold(f, folds[f]); });
    return result;
}

ClassCrossValidation ClassCrossValidation::sample_of_classes(Index count, Index seed) const {
    const auto chosen = Random(seed, "classes").subset(classes(), count);
    const auto held = held_out() > 0 ? FoldPlan::usual_held_out(count) : 0;
    return {{table, labels}, attributes, chosen, {held, rows(), seed}};
}

NearestClasses::NearestClasses(std::span<const float> costs, std::span<const std::uint8_t> unseen)
    : cost{std::numeric_limits<float>::max(), std::numeric_limits<float>::max()} {
    for (Index c = 0; c < std::ssize(costs); ++c) {
        if (costs[c] >= cost[unseen[c]]) continue;
        cost[unseen[c]] = costs[c];
        classes[unseen[c]] = c;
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

PairedGain::PairedGain(std::span<const double> accuracies, std::span<const double> baseline) {
    const Eigen::RowVectorXd gains = as_eigen(accuracies) - as_eigen(baseline);
    mean = gains.mean();
    const double degrees = std::max(static_cast<double>(gains.size()) - 1, 1.0);
    standard_error = std::sqrt((gains.array() - mean).square().mean() / degrees);
}

bool CvScore::clearly_beats(const CvScore& other) const {
    if (other.class_accuracies.empty()) return true;
    const PairedGain gain(class_accuracies, other.class_accuracies);
    return score() - other.score() > gain.standard_error;
}

void report_score(const CvScore& score, const ClassCrossValidation& cv, Record& stage,
                  Progress& progress) {
    if (cv.folds.empty()) return;
    stage.values.insert({{"held_out_accuracy", score.unseen_accuracy},
                         {"held_out_harmonic_mean", score.harmonic_mean}});
    const Groups groups = rows_by_class(cv.labels, first_indices(cv.classes()));
    const bool calibrated = std::ranges::any_of(groups, [](auto& rows) { return rows.size() > 2; });
    if (!calibrated)
        progress.warn(
            "with under three rows in each class, seen and unseen classes cannot be balanced; use "
            "zsl-predict --candidates");
    progress.note(fmt::format(
        "cross-validation with {} held out at a time: {}, {}", counted(cv.held_out(), "class"),
        cv.held_out() > 1 ? fmt::format("accuracy {:.3f} among them", score.unseen_accuracy)
                          : "no choice among them",
        calibrated ? fmt::format("harmonic mean {:.3f} among all", score.harmonic_mean)
                   : "no test rows of seen classes"));
}

}  // namespace latent::zsl
