#include "zsl/transductive.hpp"

#include <cmath>

#include "checkpoint/scope.hpp"
#include "density/mixture_prior.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::zsl {
namespace {

constexpr int em_rounds = 20;
/// Many guessed rows together count for no more than a few dozen labelled ones: their mistakes do
/// not average out.
constexpr double most_weight = 25;
/// Every class is granted this share of the mean size, so that a small one is not starved.
constexpr double least_size = 0.02;

/// Calls `work` on blocks of codes, with each row's probabilities for the candidates.
void for_each_guess(
    const Prior& prior, const Matrix<float>& codes, std::span<const Index> candidates,
    float sharpening, const std::vector<float>& log_sizes,
    Callback<void(MatrixView<const float> block, const Matrix<float>& shares)> work) {
    constexpr Index step = 4096;
    for (Index first = 0; first < codes.rows(); first += step) {
        const auto block = codes.view().row_range(first, std::min(step, codes.rows() - first));
        Matrix<float> shares = prior.log_odds({block, {}}, candidates);
        parallel_for(block.rows, [&](Index i) {
            for (Index k = 0; k < shares.columns(); ++k)
                shares(i, k) = sharpening * shares(i, k) + log_sizes[k];
            density::softmax(shares.row(i));
        });
        work(block, shares);
    }
}

/// How many of the rows are of unseen classes, by EM on that one number. The calibration favours
/// neither kind, so its probabilities are those for a share of one half.
double count_unseen(const Prior& prior, const Matrix<float>& codes,
                    std::span<const Index> candidates) {
    std::vector<double> chances;
    for_each_guess(prior, codes, candidates, 1, std::vector<float>(candidates.size()),
                   [&](auto /*block*/, const Matrix<float>& shares) {
                       for (Index i = 0; i < shares.rows(); ++i) {
                           double& chance = chances.emplace_back();
                           for (Index k = 0; k < shares.columns(); ++k)
                               chance += prior.seen[candidates[k]] != 0 ? 0 : shares(i, k);
                       }
                   });
    const auto rows = static_cast<double>(chances.size());
    double count = rows / 2;
    for (int round = 0; round < 200; ++round) {
        const double odds = (count + 0.5) / (rows - count + 0.5);
        count = 0;
        for (const double chance : chances)
            count += odds * chance / (odds * chance + std::max(1 - chance, 0.0));
    }
    return count;
}

struct Guesses {
    ClassStatistics statistics;
    /// Σ share²: the rows that are clearly a class's own. Where two classes share one cluster this
    /// favours the larger, so a class without rows fades instead of keeping its half.
    std::vector<double> claims;
};

Guesses guess(const Prior& prior, const Matrix<float>& codes, std::span<const Index> candidates,
              const std::vector<float>& log_sizes) {
    // At the full temperature the means would be drawn together.
    const auto sharpening = static_cast<float>(std::min(4.0, prior.calibration.temperature));
    Guesses guesses{{std::ssize(candidates), codes.columns()},
                    std::vector<double>(candidates.size())};
    for_each_guess(prior, codes, candidates, sharpening, log_sizes,
                   [&](MatrixView<const float> block, const Matrix<float>& shares) {
                       parallel_for(shares.columns(), [&](Index k) {
                           for (Index i = 0; i < block.rows; ++i) {
                               if (shares(i, k) < 1e-4F) continue;
                               guesses.statistics.observe(k, block.row(i), shares(i, k));
                               guesses.claims[k] += shares(i, k) * shares(i, k);
                           }
                       });
                   });
    return guesses;
}

}  // namespace

void transductive_update(Prior& prior, const Matrix<float>& codes,
                         std::span<const Index> candidates, Progress& progress) {
    const GaussianProcess process = prior.process();
    const ClassStatistics labelled = prior.statistics;
    const auto doubt_before = prior.unseen_weight;
    const double unseen_rows = count_unseen(prior, codes, candidates);
    const double mean_size =
        static_cast<double>(codes.rows()) / static_cast<double>(candidates.size());
    std::vector<float> log_sizes(candidates.size());
    int round = 0;
    CheckpointScope scope("guesses");
    if (scope.restore(round, prior.statistics, prior.unseen_weight, log_sizes))
        prior.gaussians = process.predict(prior.statistics);
    for (; ++round <= em_rounds;
         scope.save(round, prior.statistics, prior.unseen_weight, log_sizes)) {
        const Guesses guesses = guess(prior, codes, candidates, log_sizes);
        // Unseen classes also catch strays of the seen ones, and are trusted the less for it.
        double caught = 1;
        for (Index k = 0; k < std::ssize(candidates); ++k)
            caught += prior.seen[candidates[k]] != 0 ? 0 : guesses.statistics.count[k];
        const double trust = std::min(unseen_rows / caught, 1.0);

        prior.statistics = labelled;
        double unseen_weight = 1 / caught;
        for (Index k = 0; k < std::ssize(candidates); ++k) {
            const Index c = candidates[k];
            const double size = guesses.statistics.count[k];
            const double credit = prior.seen[c] != 0 ? 1 : trust;
            prior.statistics.add(
                c, guesses.statistics, k,
                credit * unlabeled_weight / (1 + unlabeled_weight * size / most_weight));
            log_sizes[k] = static_cast<float>(std::log(guesses.claims[k] + least_size * mean_size));
            if (prior.seen[c] == 0)
                unseen_weight += size / caught * process.unseen_weight(prior.statistics.count[c]);
        }
        prior.gaussians = process.predict(prior.statistics);
        // One doubt for all, or the classes that drew no rows would be favoured for it.
        for (const Index c : candidates)
            prior.unseen_weight[c] = std::min(doubt_before[c], unseen_weight);
        progress.advance(static_cast<double>(round) / em_rounds,
                         "learning from the unlabelled rows");
    }
}

}  // namespace latent::zsl
