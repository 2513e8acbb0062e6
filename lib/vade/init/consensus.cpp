#include "vade/init/consensus.hpp"

#include <cmath>

#include "checkpoint/tasks.hpp"
#include "metrics/clustering.hpp"
#include "neighbors/umap.hpp"
#include "parallel/parallel_for.hpp"
#include "vade/init/mixtures.hpp"

namespace latent::vade {
namespace {

using neighbors::Partition;

struct Candidate {
    void serialize(auto& archive) { archive(origin, partition, leakage); }

    std::string origin;
    Partition partition;
    double leakage = 0;
};

/// A mixture's own clusters, and those that come of cutting the points finely and merging the
/// pieces along the graph. The latter find clusters of any shape and of very unequal size.
std::vector<Candidate> candidates(const neighbors::KnnGraph& graph, const Matrix<float>& points,
                                  std::string_view name, gmm::Covariance of_pieces, Index clusters,
                                  Index seed) {
    const Index count = std::max(clusters + 2, std::min(3 * clusters + 4, points.rows() / 20));
    Partition pieces = mixture_partition(points, count, of_pieces, seed);
    label_propagation(graph, pieces);
    const std::array growths{-1.0, 0.0, 0.5, 1.0};
    std::vector<Candidate> made(growths.size(), {fmt::format("merged pieces of {}", name), {}});
    made.push_back({fmt::format("a mixture on {}", name),
                    mixture_partition(points, clusters, gmm::Covariance::full, seed)});
    parallel_for(std::ssize(made), [&](Index i) {
        if (i < std::ssize(growths)) made[i].partition = merge(graph, pieces, clusters, growths[i]);
        label_propagation(graph, made[i].partition);
        made[i].leakage = normalised_cut(graph, made[i].partition, clusters);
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

Partition consensus_partition(const neighbors::KnnGraph& graph, const KnnFeatures& features,
                              Index clusters, Index seed, Progress& progress) {
    const auto plain = checkpointed(
        "plain", [&] { return well_separated_clusters(features.components, clusters, seed); });
    const auto take_plain = [&] {
        progress.note(fmt::format(
            "starting from a mixture whose clusters are at least {:.1f} deviations apart",
            plain.value().separation));
        return plain.value().partition;
    };
    if (plain && plain->separation > far_apart) return take_plain();
    constexpr Index attempts = 6;
    const Matrix<float> layout = checkpointed(
        "layout", [&] { return neighbors::umap_embedding(graph, features.joined, seed); });
    const auto make = [&](Index attempt) {
        progress.advance(static_cast<double>(attempt) / (2 * attempts), "trying starts");
        const Index own_seed = Random(seed, "candidate", attempt).below(1'000'000'000);
        return attempt < attempts ? candidates(graph, layout, "the layout", gmm::Covariance::full,
                                               clusters, own_seed)
                                  : candidates(graph, features.codes, "the codes",
                                               gmm::Covariance::tied, clusters, own_seed);
    };
    std::vector<Candidate> all;
    for (auto& made : run_tasks("partitions", 2 * attempts, Runner::rank, make)) {
        for (Candidate& each : made) {
            progress.detail(fmt::format("partition {}, {}: leakage {:.5f}", all.size() + 1,
                                        each.origin, each.leakage));
            all.push_back(std::move(each));
        }
    }
    const Index count = std::ssize(all);
    Candidate chosen = elect(std::move(all), clusters);
    if (plain) {  // unless the graph has found a gap that the mixture cuts across
        Partition smoothed = plain->partition;
        label_propagation(graph, smoothed);
        if (normalised_cut(graph, smoothed, clusters) < 4 * chosen.leakage) return take_plain();
    }
    progress.note(fmt::format("of {}, starting from {}; leakage {:.5f}",
                              counted(count, "partition"), chosen.origin, chosen.leakage));
    neighbors::renumber(chosen.partition);
    return chosen.partition;
}

}  // namespace latent::vade
