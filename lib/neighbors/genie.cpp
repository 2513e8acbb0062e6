#include "neighbors/genie.hpp"

#include <map>

#include "math/eigen.hpp"
#include "neighbors/disjoint_sets.hpp"

namespace latent::neighbors {
namespace {

constexpr Index bridging_points = 2000;

struct Link {
    auto operator<=>(const Link&) const = default;

    float squared_distance;
    Index from;
    Index to;
};

/// Kruskal's algorithm: leaves those of the `links` that join two of the `sets`, shortest first.
void keep_joining_links(std::vector<Link>& links, DisjointSets& sets) {
    std::ranges::sort(links);
    std::vector<Link> kept;
    for (const Link& link : links) {
        if (sets.root(link.from) == sets.root(link.to)) continue;
        sets.join(link.from, link.to);
        kept.push_back(link);
    }
    links = std::move(kept);
}

/// Prim's algorithm, on all pairs of the `rest` of the points.
std::vector<Link> complete_tree(const Matrix<float>& points, std::span<const Index> rest) {
    std::vector<Link> links;
    for (const Index i : rest) links.push_back({HUGE_VALF, rest[0], i});
    for (auto last = links.begin(); last + 1 != links.end(); ++last) {
        const auto newest = as_eigen(points.row(last->to));
        for (Link& link : std::span(last + 1, links.end()))
            link = std::min(
                link, {(as_eigen(points.row(link.to)) - newest).squaredNorm(), last->to, link.to});
        std::iter_swap(last + 1, std::min_element(last + 1, links.end()));
    }
    return links;
}

/// Σ |a − b| over the pairs of sizes, over (clusters − 1) · points.
double gini_index(const std::map<Index, Index>& clusters_of_size) {
    Index clusters = 0;
    Index points = 0;
    Index differences = 0;
    for (const auto& [size, count] : clusters_of_size) {
        differences += count * (clusters * size - points);
        clusters += count;
        points += count * size;
    }
    return static_cast<double>(differences) / static_cast<double>((clusters - 1) * points);
}

}  // namespace

SpanningTree spanning_tree(const Graph& graph, const Matrix<float>& points) {
    std::vector<Link> links;
    for (Index i = 0; i < graph.size(); ++i) {
        for (const Graph::Edge& edge : graph.edges[i]) {
            if (edge.to < i) links.push_back({edge.squared_distance, edge.to, i});
        }
    }
    DisjointSets components(graph.size());
    keep_joining_links(links, components);
    if (std::ssize(links) < graph.size() - 1) {
        auto sample = Random(0, "bridges").subset(graph.size(), bridging_points);
        for (Index i = 0; i < graph.size(); ++i) {
            if (components.root(i) == i) sample.push_back(i);
        }
        auto bridges = complete_tree(points, sample);
        keep_joining_links(bridges, components);
        links.insert(links.end(), bridges.begin(), bridges.end());
        std::ranges::sort(links);
    }
    SpanningTree tree;
    for (const Link& link : links) tree.emplace_back(link.from, link.to);
    return tree;
}

std::vector<Partition> genie(const SpanningTree& tree, std::span<const Index> cluster_counts,
                             double max_gini) {
    Index clusters = std::ssize(tree) + 1;
    DisjointSets sets(clusters);
    std::map<Index, Index> clusters_of_size{{1, clusters}};
    std::vector<bool> used(tree.size());
    Index shortest = 0;  // of the unused edges
    // The search for an edge of a smallest cluster goes on from `next` until their size changes.
    Index next = 0;
    Index smallest = 0;
    const auto touches_smallest = [&](Index e) {
        return !used[e] &&
               std::min(sets.size(tree[e].first), sets.size(tree[e].second)) == smallest;
    };
    std::vector<Partition> partitions;
    for (const Index wanted : cluster_counts) {
        for (; clusters > wanted; --clusters) {
            while (used[shortest]) ++shortest;
            Index chosen = shortest;
            if (gini_index(clusters_of_size) > max_gini) {
                if (smallest != clusters_of_size.begin()->first) next = shortest;
                smallest = clusters_of_size.begin()->first;
                while (!touches_smallest(next)) ++next;
                chosen = next;
            }
            used[chosen] = true;
            const auto [a, b] = tree[chosen];
            for (const Index size : {sets.size(a), sets.size(b)}) {
                if (--clusters_of_size[size] == 0) clusters_of_size.erase(size);
            }
            ++clusters_of_size[sets.size(sets.join(a, b))];
        }
        partitions.push_back(sets.partition());
    }
    return partitions;
}

}  // namespace latent::neighbors
