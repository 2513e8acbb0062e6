#include "neighbors/partition.hpp"

#include <numeric>

#include "table/views.hpp"

namespace latent::neighbors {

std::vector<Index> cluster_sizes(const Partition& partition) {
    std::vector<Index> sizes(cluster_count(partition));
    for (const Index cluster : partition) ++sizes[cluster];
    return sizes;
}

Index occupied_clusters(const Partition& partition) {
    return std::ranges::count_if(cluster_sizes(partition), [](Index size) { return size > 0; });
}

void renumber_by_size(Partition& partition) {
    const auto sizes = cluster_sizes(partition);
    auto order = first_indices(std::ssize(sizes));
    std::ranges::stable_sort(order, std::greater(), [&](Index cluster) { return sizes[cluster]; });
    std::vector<Index> numbers(order.size());
    for (Index i = 0; i < std::ssize(order); ++i) numbers[order[i]] = i;
    for (Index& cluster : partition) cluster = numbers[cluster];
}

Graph contracted(const Graph& graph, const Partition& partition) {
    std::vector<std::vector<Index>> members(cluster_count(partition));
    for (Index i = 0; i < graph.size(); ++i) members[partition[i]].push_back(i);
    Graph quotient;
    std::vector<double> weights(members.size());
    for (const auto& nodes : members) {
        auto& edges = quotient.edges.emplace_back();
        for (const Index i : nodes) {
            for (const Graph::Edge& edge : graph.edges[i]) {
                const auto other = static_cast<std::int32_t>(partition[edge.to]);
                if (weights[other] == 0 && edge.weight > 0) edges.push_back({other, 0});
                weights[other] += edge.weight;
            }
        }
        for (auto& edge : edges)
            edge.weight = static_cast<float>(std::exchange(weights[edge.to], 0));
    }
    return quotient;
}

double normalised_cut(const Graph& quotient, Index nodes) {
    const auto volumes = quotient.volumes();
    const double total = std::reduce(volumes.begin(), volumes.end());
    if (total == 0) return 0;
    // Half the mean degree, or a dozen close rows would be a perfect cluster.
    const double pseudo_count = total / static_cast<double>(nodes) / 2;
    double cut = 0;
    for (Index c = 0; c < quotient.size(); ++c) {
        double outside = 0;
        for (const Graph::Edge& edge : quotient.edges[c]) outside += edge.to == c ? 0 : edge.weight;
        cut += (outside + pseudo_count) / (volumes[c] + pseudo_count);
    }
    return cut / static_cast<double>(quotient.size());
}

}  // namespace latent::neighbors
