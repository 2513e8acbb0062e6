#include "zsl/unlabeled.hpp"

#include <cmath>
#include <numeric>
#include <unordered_set>

#include "base/threads.hpp"
#include "density/mixture_prior.hpp"
#include "table/selection.hpp"
#include "table/summary.hpp"

namespace latent::zsl {
namespace {

constexpr int rounds = 20;
double knob(const char* name, double value) {
    const char* v = getenv(name);
    return v ? atof(v) : value;
}
/// A guessed row counts for less than a labelled one, and many together count for no more than a
/// few: their mistakes do not average out.
const double guess_weight = knob("GW", 0.25);
const double most_weight = knob("MW", 25);
/// Every class is granted this share of the mean size, so that a small one is not starved.
const double least_size = knob("LS", 0.15);

/// Shares the rows out among the candidates, given the logarithms of their sizes.
Evidence share_rows(const Prior& prior, const Matrix<float>& codes,
                    std::span<const Index> candidates, const std::vector<float>& log_sizes) {
    // Half the temperature: at the full one the means would be drawn together.
    const auto sharpening =
        static_cast<float>(std::min(knob("SH", 2.0), prior.calibration.temperature));
    Evidence evidence(std::ssize(candidates), codes.columns());
    for (Index first = 0; first < codes.rows(); first += 4096) {
        const auto block =
            codes.view().row_range(first, std::min<Index>(4096, codes.rows() - first));
        Matrix<float> shares = prior.log_odds({block, {}}, candidates);
        parallel_for(block.rows, [&](Index i) {
            for (Index k = 0; k < shares.columns(); ++k)
                shares(i, k) = sharpening * shares(i, k) + log_sizes[k];
            density::normalise(shares.row(i));
        });
        parallel_for(shares.columns(), [&](Index k) {
            for (Index i = 0; i < block.rows; ++i) {
                if (shares(i, k) > 1e-4F) evidence.observe(k, block.row(i), shares(i, k));
            }
        });
    }
    return evidence;
}

}  // namespace

Rows without_training_rows(const Rows& unlabeled, const RowSource& training, Candidates classes,
                           Progress& progress) {
    const auto prints = row_fingerprints(training);
    const std::unordered_set known(prints.begin(), prints.end());
    // Where rows often repeat, as answers to a few questions do, equal rows are not the same row.
    if (100 * known.size() < 99 * prints.size()) return unlabeled;
    const auto others = row_fingerprints(*unlabeled);
    const auto is_known = [&](Index row) { return known.contains(others[row]); };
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

// The sizes of the classes are learnt too. Otherwise a class without rows would take half of a
// large one.
void learn_from_unlabeled(Prior& prior, const Matrix<float>& codes,
                          std::span<const Index> candidates, Progress& progress) {
    const Process process = prior.process();
    const Evidence labelled = prior.evidence;
    const auto doubt_before = prior.doubt;
    const double mean_size =
        static_cast<double>(codes.rows()) / static_cast<double>(candidates.size());
    std::vector<float> log_sizes(candidates.size());
    for (int round = 1; round <= knob("RO", rounds); ++round) {
        const Evidence guessed = share_rows(prior, codes, candidates, log_sizes);
        prior.evidence = labelled;
        double doubt = 1;  // summed over the rows that went to unseen classes, and one more
        double rows = 1;
        for (Index k = 0; k < std::ssize(candidates); ++k) {
            const Index c = candidates[k];
            const double size = guessed.count[k];
            prior.evidence.add(c, guessed, k,
                               guess_weight / (1 + guess_weight * size / most_weight));
            log_sizes[k] = static_cast<float>(std::log(size + least_size * mean_size));
            if (prior.seen[c] != 0) continue;
            doubt += size * process.doubt(prior.evidence.count[c]);
            rows += size;
        }
        prior.gaussians = process.predict(prior.evidence);
        // One doubt for all, or the classes that drew no rows would be favoured for it.
        for (const Index c : candidates) prior.doubt[c] = std::min(doubt_before[c], doubt / rows);
        progress.advance(static_cast<double>(round) / rounds, "learning from the unlabelled rows");
    }
}

}  // namespace latent::zsl
