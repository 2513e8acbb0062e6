#include "neighbors/partition.hpp"

#include <cmath>
#include <numeric>

#include "table/views.hpp"

namespace latent::neighbors {
namespace {

/// The weight of the edges between groups, and of all edges of each.
struct Flows {
    Flows(const KnnGraph& graph, const Partition& partition, Index count)
        : between(count, count), volumes(count) {
        for (Index i = 0; i < graph.size(); ++i) {
            const Index own = partition[i];
            double inside = 0;
            for (const auto& edge : graph.edges(i)) {
                if (partition[edge.to] == own) {
                    inside += edge.weight;
                } else {
                    between(own, partition[edge.to]) += edge.weight;
                }
            }
            between(own, own) += inside;
        }
        for (Index group = 0; group < count; ++group) {
            volumes[group] = std::reduce(between.row(group).begin(), between.row(group).end());
        }
    }

    Matrix<double> between;
    std::vector<double> volumes;
};

using Pair = std::array<Index, 2>;

std::vector<Pair> linked_pairs(const Matrix<double>& between) {
    std::vector<Pair> pairs;
    for (Index a = 0; a < between.rows(); ++a) {
        for (Index b = 0; b < a; ++b) {
            if (between(a, b) > 0) pairs.push_back({a, b});
        }
    }
    return pairs;
}

}  // namespace

std::vector<Index> group_sizes(const Partition& partition) {
    std::vector<Index> sizes(std::ranges::max(partition) + 1);
    for (const Index group : partition) ++sizes[group];
    return sizes;
}

void renumber(Partition& partition) {
    const auto sizes = group_sizes(partition);
    auto order = first_indices(std::ssize(sizes));
    std::ranges::stable_sort(order, std::greater(), [&](Index group) { return sizes[group]; });
    std::vector<Index> numbers(order.size());
    for (Index i = 0; i < std::ssize(order); ++i) numbers[order[i]] = i;
    for (Index& group : partition) group = numbers[group];
}

void label_propagation(const KnnGraph& graph, Partition& partition) {
    auto sizes = group_sizes(partition);
    std::vector<float> votes(sizes.size());
    for (int round = 0; round < 3; ++round) {
        for (Index i = 0; i < graph.size(); ++i) {
            Index best = partition[i];
            const auto agrees = [&](const auto& edge) { return partition[edge.to] == best; };
            if (std::ranges::all_of(graph.edges(i), agrees)) continue;
            for (const auto& edge : graph.edges(i)) {
                const Index group = partition[edge.to];
                votes[group] += edge.weight;
                if (votes[group] > votes[best]) best = group;
            }
            for (const auto& edge : graph.edges(i)) votes[partition[edge.to]] = 0;
            if (sizes[partition[i]] == 1) continue;
            --sizes[partition[i]];
            ++sizes[partition[i] = best];
        }
    }
}

Partition merge(const KnnGraph& graph, const Partition& pieces, Index count, double growth) {
    const Index total = std::ranges::max(pieces) + 1;
    Flows flows(graph, pieces, total);
    const auto volume = [&](Index group) { return flows.volumes[group]; };
    const auto affinity = [&](Pair pair) {
        const auto [a, b] = pair;
        return flows.between(a, b) * std::pow(volume(a) + volume(b), growth) /
               (volume(a) * volume(b));
    };
    auto pairs = linked_pairs(flows.between);
    auto owners = first_indices(total);
    for (auto left = owners; std::ssize(left) > count;) {
        // Where the graph has fallen apart, the smallest groups are joined.
        if (pairs.empty()) std::ranges::stable_sort(left, {}, volume);
        const auto [kept, gone] =
            pairs.empty() ? Pair{left[0], left[1]} : std::ranges::max(pairs, {}, affinity);
        for (const Index other : left) {
            flows.between(kept, other) += flows.between(gone, other);
            flows.between(other, kept) = flows.between(kept, other);
        }
        flows.volumes[kept] += flows.volumes[gone];
        for (Pair& pair : pairs) std::ranges::replace(pair, gone, kept);
        std::erase_if(pairs, [](Pair pair) { return pair[0] == pair[1]; });
        std::ranges::replace(owners, gone, kept);
        std::erase(left, gone);
    }
    Partition merged = pieces;
    for (Index& group : merged) group = owners[group];
    renumber(merged);
    return merged;
}

double normalised_cut(const KnnGraph& graph, const Partition& partition, Index count) {
    const Flows flows(graph, partition, count);
    const double total = std::reduce(flows.volumes.begin(), flows.volumes.end());
    // Every group is taken to leak half a point more, or a dozen equal rows would be a perfect one.
    const double doubt = total / static_cast<double>(graph.size()) / 2;
    double leaving = 0;
    double entropy = 0;
    for (Index group = 0; group < count; ++group) {
        const double volume = flows.volumes[group];
        leaving += (volume - flows.between(group, group) + doubt) / (volume + doubt);
        if (volume > 0) entropy -= volume / total * std::log(volume / total);
    }
    return leaving / static_cast<double>(count) / std::exp(entropy / 2);
}

}  // namespace latent::neighbors
