#include "zsl/transductive/em.hpp"

#include <cmath>

#include "checkpoint/scope.hpp"
#include "math/softmax.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::zsl {
namespace {

constexpr int em_rounds = 20;
/// The E-step divides the temperature by up to this, or the means would be drawn together.
constexpr double most_sharpening = 4;
constexpr float negligible_responsibility = 1e-4F;
constexpr double least_count = 1e-9;  // keeps the logarithm of a size finite
constexpr Index e_step_rows = 4096;   // in a block

struct Assignment {
    ClassStatistics statistics;
    /// Σ responsibility². Where two classes share one cluster this favours the larger, so a class
    /// without rows fades instead of keeping its half.
    std::vector<double> confident_counts;
};

Assignment e_step(const Prior& prior, const Matrix<float>& codes, std::span<const Index> candidates,
                  const std::vector<float>& log_sizes) {
    const auto sharpening =
        static_cast<float>(std::min(most_sharpening, prior.calibration.temperature));
    Assignment result{{std::ssize(candidates), codes.columns()},
                      std::vector<double>(candidates.size())};
    for (Index first = 0; first < codes.rows(); first += e_step_rows) {
        const auto block =
            codes.view().row_range(first, std::min(e_step_rows, codes.rows() - first));
        Matrix<float> responsibilities = prior.log_odds({block, {}}, candidates);
        parallel_for(block.rows, [&](Index i) {
            for (Index k = 0; k < responsibilities.columns(); ++k)
                responsibilities(i, k) = sharpening * responsibilities(i, k) + log_sizes[k];
            softmax(responsibilities.row(i));
        });
        parallel_for(responsibilities.columns(), [&](Index k) {
            for (Index i = 0; i < block.rows; ++i) {
                const float weight = responsibilities(i, k);
                if (weight < negligible_responsibility) continue;
                result.statistics.add_row(k, block.row(i), weight);
                result.confident_counts[k] += weight * weight;
            }
        });
    }
    return result;
}

}  // namespace

ClassStatistics transductive_em(Prior& prior, const Matrix<float>& codes,
                                std::span<const Index> candidates, Progress& progress) {
    const ClassRegression regression = prior.regression();
    const ClassStatistics labelled = prior.statistics;
    const auto weights_before = prior.unseen_weight;
    std::vector<float> log_sizes(candidates.size());
    int round = 0;
    CheckpointScope scope("transductive EM");
    if (scope.restore(round, prior.statistics, prior.unseen_weight, log_sizes))
        prior.gaussians = regression.predict(prior.statistics);
    for (; ++round <= em_rounds;
         scope.save(round, prior.statistics, prior.unseen_weight, log_sizes)) {
        const auto [assigned, confident_counts] = e_step(prior, codes, candidates, log_sizes);
        double assigned_to_unseen = 1;
        for (Index k = 0; k < std::ssize(candidates); ++k)
            assigned_to_unseen += prior.seen[candidates[k]] != 0 ? 0 : assigned.count[k];

        // The M-step.
        prior.statistics = labelled;
        double unseen_weight = 1 / assigned_to_unseen;
        for (Index k = 0; k < std::ssize(candidates); ++k) {
            const Index c = candidates[k];
            prior.statistics.add_class(c, assigned, k, unlabeled_weight);
            log_sizes[k] = static_cast<float>(std::log(confident_counts[k] + least_count));
            if (prior.seen[c] == 0)
                unseen_weight += assigned.count[k] / assigned_to_unseen *
                                 regression.unseen_weight(prior.statistics.count[c]);
        }
        prior.gaussians = regression.predict(prior.statistics);
        // One weight for all, or the bias would favour the classes that got no rows.
        for (const Index c : candidates)
            prior.unseen_weight[c] = std::min(weights_before[c], unseen_weight);
        progress.advance(static_cast<double>(round) / em_rounds,
                         "learning from the unlabelled rows");
    }
    return e_step(prior, codes, candidates, log_sizes).statistics;
}

}  // namespace latent::zsl
