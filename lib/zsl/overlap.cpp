#include "zsl/overlap.hpp"

#include "preprocess/summary.hpp"
#include "table/views.hpp"

namespace latent::zsl {

Rows without_training_rows(const Rows& unlabeled, const RowSource& training, Candidates classes,
                           Progress& progress) {
    auto known = row_hashes(training);
    std::ranges::sort(known);
    known.erase(std::unique(known.begin(), known.end()), known.end());
    // Where rows often repeat, as answers to a few questions do, equal rows are not the same row.
    if (100 * std::ssize(known) < 99 * training.rows()) return unlabeled;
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
