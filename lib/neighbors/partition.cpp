#include "neighbors/partition.hpp"

#include <array>
#include <cassert>
#include <cmath>
#include <numeric>

#include "table/views.hpp"

namespace latent::neighbors {
namespace {

/// The graph with each cluster contracted to one node.
struct QuotientGraph {
    QuotientGraph(const KnnGraph& graph, const Partition& partition, Index clusters)
        : between(clusters, clusters), volumes(clusters) {
        assert(std::ssize(partition) == graph.size() && std::ranges::max(partition) < clusters);
        for (Index i = 0; i < graph.size(); ++i) {
            const Index own = partition[i];
            double inside = 0;
            for (const auto& edge : graph.edges(i)) {
                const Index other = partition[edge.to];
                (other == own ? inside : between(own, other)) += edge.weight;
            }
            between(own, own) += inside;
        }
        for (Index c = 0; c < clusters; ++c)
            volumes[c] = std::reduce(between.row(c).begin(), between.row(c).end());
    }

    Matrix<double> between;
    std::vector<double> volumes;
};

}  // namespace

std::vector<Index> cluster_sizes(const Partition& partition) {
    std::vector<Index> sizes(std::ranges::max(partition) + 1);
    for (const Index cluster : partition) ++sizes[cluster];
    return sizes;
}

void renumber_by_size(Partition& partition) {
    const auto sizes = cluster_sizes(partition);
    auto order = first_indices(std::ssize(sizes));
    std::ranges::stable_sort(order, std::greater(), [&](Index cluster) { return sizes[cluster]; });
    std::vector<Index> numbers(order.size());
    for (Index i = 0; i < std::ssize(order); ++i) numbers[order[i]] = i;
    for (Index& cluster : partition) cluster = numbers[cluster];
}

void label_propagation(const KnnGraph& graph, Partition& partition) {
    constexpr int sweeps = 3;
    auto sizes = cluster_sizes(partition);
    std::vector<float> votes(sizes.size());
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        for (Index i = 0; i < graph.size(); ++i) {
            Index best = partition[i];
            const auto agrees = [&](const auto& edge) { return partition[edge.to] == best; };
            if (std::ranges::all_of(graph.edges(i), agrees)) continue;
            for (const auto& edge : graph.edges(i)) {
                const Index cluster = partition[edge.to];
                votes[cluster] += edge.weight;
                if (votes[cluster] > votes[best]) best = cluster;
            }
            for (const auto& edge : graph.edges(i)) votes[partition[edge.to]] = 0;
            if (sizes[partition[i]] == 1) continue;
            --sizes[partition[i]];
            ++sizes[partition[i] = best];
        }
    }
}

Partition agglomerate(const KnnGraph& graph, const Partition& fine, Index clusters,
                      double exponent) {
    using Pair = std::array<Index, 2>;
    const Index total = std::ranges::max(fine) + 1;
    QuotientGraph quotient(graph, fine, total);
    const auto volume = [&](Index cluster) { return quotient.volumes[cluster]; };
    const auto linkage = [&](Pair pair) {
        const auto [a, b] = pair;
        return quotient.between(a, b) * std::pow(volume(a) + volume(b), exponent) /
               (volume(a) * volume(b));
    };
    std::vector<Pair> pairs;  // of clusters with an edge between them
    for (Index a = 0; a < total; ++a) {
        for (Index b = 0; b < a; ++b) {
            if (quotient.between(a, b) > 0) pairs.push_back({a, b});
        }
    }
    auto merged_into = first_indices(total);
    for (auto remaining = merged_into; std::ssize(remaining) > clusters;) {
        // Once only disconnected clusters are left, the two smallest are merged.
        if (pairs.empty()) std::ranges::stable_sort(remaining, {}, volume);
        const auto [kept, absorbed] =
            pairs.empty() ? Pair{remaining[0], remaining[1]} : std::ranges::max(pairs, {}, linkage);
        for (const Index other : remaining) {
            quotient.between(kept, other) += quotient.between(absorbed, other);
            quotient.between(other, kept) = quotient.between(kept, other);
        }
        quotient.volumes[kept] += quotient.volumes[absorbed];
        for (Pair& pair : pairs) std::ranges::replace(pair, absorbed, kept);
        std::erase_if(pairs, [](Pair pair) { return pair[0] == pair[1]; });
        std::ranges::replace(merged_into, absorbed, kept);
        std::erase(remaining, absorbed);
    }
    Partition merged = fine;
    for (Index& cluster : merged) cluster = merged_into[cluster];
    renumber_by_size(merged);
    return merged;
}

double normalised_cut(const KnnGraph& graph, const Partition& partition, Index clusters) {
    const QuotientGraph quotient(graph, partition, clusters);
    const double total = std::reduce(quotient.volumes.begin(), quotient.volumes.end());
    // Half the mean degree, or a dozen duplicate rows would be a perfect cluster.
    const double pseudo_count = total / static_cast<double>(graph.size()) / 2;
    double cut = 0;
    double entropy = 0;
    for (Index c = 0; c < clusters; ++c) {
        const double volume = quotient.volumes[c];
        cut += (volume - quotient.between(c, c) + pseudo_count) / (volume + pseudo_count);
        if (volume > 0) entropy -= volume / total * std::log(volume / total);
    }
    return cut / static_cast<double>(clusters) / std::exp(entropy / 2);
}

}  // namespace latent::neighbors
