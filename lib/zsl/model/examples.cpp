#include "zsl/model/examples.hpp"

#include "math/random.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/views.hpp"

namespace latent::zsl {

std::vector<Index> Examples::row_numbers(bool labelled, std::optional<Index> most,
                                         Index seed) const {
    auto rows = first_indices(std::ssize(labels));
    std::erase_if(rows, [&](Index row) { return (labels[row] != no_label) != labelled; });
    return most ? take(rows, Random(seed, "examples").subset(std::ssize(rows), *most)) : rows;
}

Rows Examples::unlabeled() const {
    const auto rows = row_numbers(false);
    if (rows.empty()) return further_rows;
    const Rows own = with_rows(table.values, rows);
    return further_rows ? stacked({own, further_rows}) : own;
}

std::vector<Index> Examples::class_sizes(Index classes) const {
    std::vector<Index> sizes(classes);
    for (const Index label : labels) {
        if (label != no_label) ++sizes[label];
    }
    return sizes;
}

void check_class_counts(const Prior& prior, const Examples& examples,
                        Candidates unlabeled_classes) {
    constexpr Index most_classes_with_rows = 4096;  // the Gaussian process is cubic in them
    const Index count =
        prior.classes.size() - (examples.has_unlabeled() ? 0 : std::ranges::count(prior.rows, 0));
    if (count > most_classes_with_rows) {
        throw Error("{} could have rows, and the limit is {}", counted(count, "class"),
                    counted(most_classes_with_rows, "class"));
    }
    if (examples.has_unlabeled() && prior.candidates(unlabeled_classes).empty())
        throw Error(
            "the unlabelled rows are to be of unseen classes, but every class has training rows");
}

std::string split_hash(const Examples& examples, const Classes& classes) {
    std::uint64_t total = 0;
    for (Index row = 0; const auto hash : row_hashes(*examples.table.values)) {
        if (const Index label = examples.labels[row++]; label != no_label)
            total += Random(static_cast<Index>(hash), classes.names[label])();
    }
    return fmt::format("{:016x}", total);
}

Rows without_training_rows(const Rows& unlabeled, const RowSource& training, Candidates classes,
                           Progress& progress) {
    auto known = row_hashes(training);
    std::ranges::sort(known);
    known.erase(std::unique(known.begin(), known.end()), known.end());
    // If duplicates are common, as in answers to a few questions, equal rows prove no leak.
    constexpr Index least_distinct_percent = 99;
    if (100 * std::ssize(known) < least_distinct_percent * training.rows()) return unlabeled;
    const auto others = row_hashes(*unlabeled);
    const auto is_known = [&](Index row) { return std::ranges::binary_search(known, others[row]); };
    auto rows = first_indices(unlabeled->rows());
    const auto first = std::ranges::find_if(rows, is_known) - rows.begin();
    const auto shared = static_cast<Index>(std::erase_if(rows, is_known));
    if (shared == 0) return unlabeled;
    const auto overlap =
        fmt::format("the unlabelled rows overlap the training rows in {}, first in row {}",
                    counted(shared, "row"), first + 1);
    if (classes == Candidates::unseen || rows.empty())
        throw Error("{}; split a file with latent-select and --invert", overlap);
    progress.warn(overlap + "; those count once, with their labels, and are no fair test");
    return with_rows(unlabeled, rows);
}

}  // namespace latent::zsl
