#include "vade/init/consensus.hpp"

#include <array>
#include <cmath>

#include "checkpoint/tasks.hpp"
#include "metrics/clustering.hpp"
#include "neighbors/umap.hpp"
#include "parallel/parallel_for.hpp"
#include "vade/init/mixtures.hpp"

namespace latent::vade {
namespace {

using neighbors::Partition;

constexpr Index seeds_per_space = 6;
constexpr Index min_fine_cluster_size = 20;  // on average
constexpr double vote_exponent = 10;         // a vote halves with every 7% of cut above the lowest
constexpr double max_voter_cut = 2;          // times the lowest; such a vote is down to 0.1%
/// A mixture with this many times the consensus's cut has missed a valley that the graph found.
constexpr double max_mixture_cut = 4;

struct Candidate {
    void serialize(auto& archive) { archive(origin, partition, cut); }

    std::string origin;
    Partition partition;
    double cut = 0;  ///< normalised
};

/// A mixture's own clusters, and those from over-clustering and then agglomerating along the graph.
/// The latter find clusters of any shape and of very unequal size.
std::vector<Candidate> candidates(const neighbors::KnnGraph& graph, const Matrix<float>& points,
                                  std::string_view name, gmm::Covariance fine_covariance,
                                  Index clusters, Index seed) {
    const Index count =
        std::max(clusters + 2, std::min(3 * clusters + 4, points.rows() / min_fine_cluster_size));
    Partition fine = mixture_partition(points, count, fine_covariance, seed);
    label_propagation(graph, fine);
    const std::array exponents{-1.0, 0.0, 0.5, 1.0};
    std::vector<Candidate> made(exponents.size(), {fmt::format("agglomeration on {}", name), {}});
    made.push_back({fmt::format("a mixture on {}", name),
                    mixture_partition(points, clusters, gmm::Covariance::full, seed)});
    parallel_for(std::ssize(made), [&](Index i) {
        if (i < std::ssize(exponents))
            made[i].partition = agglomerate(graph, fine, clusters, exponents[i]);
        label_propagation(graph, made[i].partition);
        made[i].cut = normalised_cut(graph, made[i].partition, clusters);
    });
    return made;
}

double agreement(const Partition& a, const Partition& b, Index clusters) {
    metrics::Contingency table{{clusters, clusters}, std::ssize(a)};
    for (Index i = 0; i < table.rows; ++i) ++table.counts(a[i], b[i]);
    return adjusted_rand_index(table);
}

/// The candidate that agrees best with those of low cut. The very lowest cut is partly luck.
Candidate consensus(std::vector<Candidate> all, Index clusters) {
    const double lowest = std::ranges::min_element(all, {}, &Candidate::cut)->cut;
    std::erase_if(all, [&](const Candidate& each) { return each.cut > max_voter_cut * lowest; });
    std::vector<double> votes(all.size());
    parallel_for(std::ssize(all), [&](Index i) {
        for (const Candidate& voter : all)
            votes[i] += std::pow(lowest / voter.cut, vote_exponent) *
                        agreement(all[i].partition, voter.partition, clusters);
    });
    return all[std::ranges::max_element(votes) - votes.begin()];
}

}  // namespace

Partition consensus_partition(const neighbors::KnnGraph& graph, const KnnFeatures& features,
                              Index clusters, Index seed, Progress& progress) {
    const auto separated = checkpointed(
        "separated", [&] { return well_separated_clusters(features.pca, clusters, seed); });
    const auto use_separated = [&] {
        progress.note(fmt::format(
            "initialising from a mixture whose clusters are at least {:.1f} standard deviations "
            "apart",
            separated.value().separation));
        return separated.value().partition;
    };
    if (separated && separated->separation > clear_separation) return use_separated();
    const Matrix<float> umap =
        checkpointed("umap", [&] { return umap_embedding(graph, features.combined, seed); });
    constexpr Index tasks = 2 * seeds_per_space;
    const auto make = [&](Index task) {
        progress.advance(static_cast<double>(task) / tasks, "making candidate partitions");
        const Index own_seed = Random(seed, "candidate", task).below(1'000'000'000);
        return task < seeds_per_space
                   ? candidates(graph, umap, "UMAP", gmm::Covariance::full, clusters, own_seed)
                   : candidates(graph, features.codes, "the codes", gmm::Covariance::tied, clusters,
                                own_seed);
    };
    std::vector<Candidate> all;
    for (auto& made : run_tasks("partitions", tasks, Runner::rank, make)) {
        for (Candidate& each : made) {
            progress.detail(fmt::format("partition {}, {}: normalised cut {:.5f}", all.size() + 1,
                                        each.origin, each.cut));
            all.push_back(std::move(each));
        }
    }
    const Index count = std::ssize(all);
    Candidate chosen = consensus(std::move(all), clusters);
    if (separated) {
        Partition propagated = separated->partition;
        label_propagation(graph, propagated);
        if (normalised_cut(graph, propagated, clusters) < max_mixture_cut * chosen.cut)
            return use_separated();
    }
    progress.note(fmt::format("initialising from the consensus of {}: {}, normalised cut {:.5f}",
                              counted(count, "partition"), chosen.origin, chosen.cut));
    neighbors::renumber_by_size(chosen.partition);
    return chosen.partition;
}

}  // namespace latent::vade
