#include "neighbors/louvain.hpp"

#include <numeric>

#include "table/views.hpp"

namespace latent::neighbors {
namespace {

constexpr int sweeps_per_level = 8;
constexpr int refining_sweeps = 3;  // over the graph's own nodes, after the last level

/// Moves each node in turn to the adjacent cluster where it adds most to the modularity:
///     weight to the cluster − resolution · own volume · the cluster's volume / total volume.
/// A node is visited again only after a neighbour has moved.
void move_nodes(const Graph& graph, std::span<const Index> order, double resolution, int sweeps,
                Partition& partition) {
    const auto volumes = graph.volumes();
    const double scale = resolution / (std::reduce(volumes.begin(), volumes.end()) + 1e-300);
    std::vector<double> totals(cluster_count(partition));
    for (Index i = 0; i < graph.size(); ++i) totals[partition[i]] += volumes[i];
    std::vector<float> links(totals.size());
    std::vector<bool> pending(graph.size(), true);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        for (const Index i : order) {
            const auto& edges = graph.edges[i];
            Index& cluster = partition[i];
            if (!pending[i]) continue;
            pending[i] = false;
            if (std::ranges::all_of(edges,
                                    [&](auto edge) { return partition[edge.to] == cluster; }))
                continue;
            for (const auto& edge : edges)
                links[partition[edge.to]] += edge.to == i ? 0 : edge.weight;
            totals[cluster] -= volumes[i];
            const auto gain = [&](Index c) { return links[c] - scale * volumes[i] * totals[c]; };
            Index best = cluster;
            double best_gain = gain(cluster);
            for (const auto& edge : edges) {
                if (const double other = gain(partition[edge.to]); other > best_gain) {
                    best = partition[edge.to];
                    best_gain = other;
                }
            }
            for (const auto& edge : edges) links[partition[edge.to]] = 0;
            totals[best] += volumes[i];
            if (best == cluster) continue;
            cluster = best;
            for (const auto& edge : edges) pending[edge.to] = true;
        }
    }
}

}  // namespace

Partition louvain(const Graph& graph, const Partition& start, double resolution, Random& random) {
    Partition result = start;
    for (Graph quotient = contracted(graph, start);;) {
        Partition merged = first_indices(quotient.size());
        Partition order = merged;
        random.shuffle(order);
        move_nodes(quotient, order, resolution, sweeps_per_level, merged);
        renumber_by_size(merged);
        if (cluster_count(merged) == quotient.size()) break;
        result = take(merged, result);
        quotient = contracted(quotient, merged);
    }
    move_nodes(graph, first_indices(graph.size()), resolution, refining_sweeps, result);
    renumber_by_size(result);
    return result;
}

}  // namespace latent::neighbors
