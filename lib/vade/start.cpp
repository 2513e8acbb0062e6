#include "vade/start.hpp"

#include <cmath>

#include "base/threads.hpp"
#include "gmm/fit.hpp"
#include "gmm/kernel.hpp"
#include "metrics/clustering.hpp"
#include "neighbors/layout.hpp"
#include "table/selection.hpp"

namespace latent::vade {
namespace {

using neighbors::Partition;

struct Candidate {
    std::string origin;
    Partition partition;
    double leakage = 0;
};

/// A mixture's own clusters, and those that come of cutting the points finely and merging the
/// pieces along the graph. The latter find clusters of any shape and of very unequal size.
std::vector<Candidate> candidates(const neighbors::Graph& graph, const Matrix<float>& points,
                                  std::string_view name, gmm::Covariance of_pieces, Index clusters,
                                  Index seed) {
    const Index count = std::max(clusters + 2, std::min(3 * clusters + 4, points.rows() / 20));
    Partition pieces = mixture_partition(points, count, of_pieces, seed);
    smooth(graph, pieces);
    const std::array growths{-1.0, 0.0, 0.5, 1.0};
    std::vector<Candidate> made(growths.size(), {fmt::format("merged pieces of {}", name), {}});
    made.push_back({fmt::format("a mixture on {}", name),
                    mixture_partition(points, clusters, gmm::Covariance::full, seed)});
    parallel_for(std::ssize(made), [&](Index i) {
        if (i < std::ssize(growths)) made[i].partition = merge(graph, pieces, clusters, growths[i]);
        smooth(graph, made[i].partition);
        made[i].leakage = leakage(graph, made[i].partition, clusters);
    });
    return made;
}

double agreement(const Partition& a, const Partition& b, Index clusters) {
    metrics::Contingency table{{clusters, clusters}, std::ssize(a)};
    for (Index i = 0; i < table.rows; ++i) ++table.counts(a[i], b[i]);
    return adjusted_rand_index(table);
}

/// The least of many leakages is partly luck. So each candidate votes for those that agree with it,
/// and its vote halves with every 7% that it leaks more than the best.
Candidate elect(std::vector<Candidate> all, Index clusters) {
    const double least = std::ranges::min_element(all, {}, &Candidate::leakage)->leakage;
    std::erase_if(all, [&](const Candidate& each) { return each.leakage > 2 * least; });
    std::vector<double> votes(all.size());
    parallel_for(std::ssize(all), [&](Index i) {
        for (const Candidate& voter : all)
            votes[i] += std::pow(least / voter.leakage, 10) *
                        agreement(all[i].partition, voter.partition, clusters);
    });
    return all[std::ranges::max_element(votes) - votes.begin()];
}

}  // namespace

Partition mixture_partition(const Matrix<float>& points, Index components,
                            gmm::Covariance covariance, Index seed) {
    const Table table{rows_of(Array::of(points.view())), {latent_columns(points.columns())}};
    Partition partition(points.rows());
    components = std::ssize(distinct_rows(*table.values, components));
    if (components == 1) return partition;
    Progress silent;
    const gmm::Model model =
        gmm::fit(table,
                 {.components = components,
                  .covariance = covariance,
                  .search = {.restarts = 1, .max_iterations = 100, .tolerance = 1e-4},
                  .seed = seed},
                 silent)
            .model;
    const gmm::Density<double> density(model.mixture);
    const Array free = with_columns(table.values, model.redundancy.free_columns())->all();
    constexpr Index chunk = 1024;
    parallel_for(divide_up(free.rows(), chunk), [&](Index task) {
        Matrix<double> shares(std::min(chunk, free.rows() - task * chunk), components);
        std::vector<double> log_likelihoods(shares.rows());
        score_rows(density, free.row_range(task * chunk, shares.rows()), shares, log_likelihoods);
        for (Index i = 0; i < shares.rows(); ++i)
            partition[task * chunk + i] =
                std::ranges::max_element(shares.row(i)) - shares.row(i).begin();
    });
    neighbors::renumber(partition);
    return partition;
}

Partition choose_start(const neighbors::Graph& graph, const Matrix<float>& points,
                       const Matrix<float>& codes, Index clusters, Index seed, Progress& progress) {
    constexpr Index attempts = 6;
    const Matrix<float> layout = neighbors::layout(graph, points, seed);
    std::vector<Candidate> all;
    for (Index attempt = 0; attempt < 2 * attempts; ++attempt) {
        progress.advance(static_cast<double>(attempt) / (2 * attempts), "trying starts");
        const Index own_seed = Random(seed, "candidate", attempt).below(1'000'000'000);
        for (Candidate& each : attempt < attempts
                                   ? candidates(graph, layout, "the layout", gmm::Covariance::full,
                                                clusters, own_seed)
                                   : candidates(graph, codes, "the codes", gmm::Covariance::tied,
                                                clusters, own_seed)) {
            progress.detail(fmt::format("partition {}, {}: leakage {:.5f}", all.size() + 1,
                                        each.origin, each.leakage));
            all.push_back(std::move(each));
        }
    }
    const Index count = std::ssize(all);
    Candidate chosen = elect(std::move(all), clusters);
    progress.note(fmt::format("of {}, starting from {}; leakage {:.5f}",
                              counted(count, "partition"), chosen.origin, chosen.leakage));
    neighbors::renumber(chosen.partition);
    return chosen.partition;
}

}  // namespace latent::vade
