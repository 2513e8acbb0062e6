#include "neighbors/louvain.hpp"

#include <numeric>

#include "table/views.hpp"

namespace latent::neighbors {
namespace {

struct Moves {
    double resolution;
    int sweeps;
    bool keep_clusters;  ///< the last node of each stays
};

/// Moves each node in turn to the adjacent cluster where it adds most to the modularity:
///     weight to the cluster − resolution · own volume · the cluster's volume / total volume.
/// A node is visited again only after a neighbour has moved.
void move_nodes(const Graph& graph, std::span<const Index> order, Moves moves,
                Partition& partition) {
    const auto volumes = graph.volumes();
    const double scale = moves.resolution / (std::reduce(volumes.begin(), volumes.end()) + 1e-300);
    auto sizes = cluster_sizes(partition);
    std::vector<double> totals(sizes.size());
    for (Index i = 0; i < graph.size(); ++i) totals[partition[i]] += volumes[i];
    std::vector<float> links(sizes.size());
    std::vector<bool> pending(graph.size(), true);
    for (int sweep = 0; sweep < moves.sweeps; ++sweep) {
        for (const Index i : order) {
            const auto& edges = graph.edges[i];
            Index& cluster = partition[i];
            if (!pending[i] || (moves.keep_clusters && sizes[cluster] == 1)) continue;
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
            --sizes[cluster];
            ++sizes[cluster = best];
            for (const auto& edge : edges) pending[edge.to] = true;
        }
    }
}

}  // namespace

void label_propagation(const Graph& graph, Partition& partition) {
    move_nodes(graph, first_indices(graph.size()), {0, 3, true}, partition);
}

Partition louvain(const Graph& graph, const Partition& start, double resolution, Random& random) {
    Partition result = start;
    for (Graph quotient = contracted(graph, start);;) {
        Partition merged = first_indices(quotient.size());
        Partition order = merged;
        random.shuffle(order);
        move_nodes(quotient, order, {resolution, 8, false}, merged);
        renumber_by_size(merged);
        if (cluster_count(merged) == quotient.size()) break;
        result = take(merged, result);
        quotient = contracted(quotient, merged);
    }
    move_nodes(graph, first_indices(graph.size()), {resolution, 3, false}, result);
    renumber_by_size(result);
    return result;
}

}  // namespace latent::neighbors
