#include "neighbors/agglomeration.hpp"

#include <cmath>
#include <map>
#include <set>

#include "neighbors/disjoint_sets.hpp"

namespace latent::neighbors {
namespace {

class Agglomeration {
public:
    Agglomeration(const Graph& graph, double exponent)
        : exponent_(exponent),
          volumes_(graph.volumes()),
          between_(graph.size()),
          sets_(graph.size()) {
        for (Index a = 0; a < graph.size(); ++a) {
            for (const auto& edge : graph.edges[a]) {
                if (edge.to < a) between_[a][edge.to] = between_[edge.to][a] = edge.weight;
            }
        }
        for (Index a = 0; a < graph.size(); ++a) list(a);
    }

    void merge_best_pair() {
        const auto [a, b] =
            links_.empty() ? Pair(by_volume_.begin()->second, std::next(by_volume_.begin())->second)
                           : links_.rbegin()->second;
        unlist(a);
        unlist(b);
        const Index kept = sets_.join(a, b);
        const Index absorbed = a + b - kept;
        for (const auto& [other, weight] : between_[absorbed]) {
            between_[other].erase(absorbed);
            if (other != kept) between_[other][kept] = between_[kept][other] += weight;
        }
        volumes_[kept] += volumes_[absorbed];
        list(kept);
    }

    Partition partition() { return sets_.partition(); }

private:
    using Pair = std::pair<Index, Index>;

    std::pair<double, Pair> link(Index a, Index b) const {
        return {between_[a].at(b) * std::pow(volumes_[a] + volumes_[b], exponent_) /
                    (volumes_[a] * volumes_[b]),
                std::minmax(a, b)};
    }

    void list(Index a) {
        by_volume_.emplace(volumes_[a], a);
        for (const auto& entry : between_[a]) links_.insert(link(a, entry.first));
    }

    void unlist(Index a) {
        by_volume_.erase({volumes_[a], a});
        for (const auto& entry : between_[a]) links_.erase(link(a, entry.first));
    }

    double exponent_;
    std::vector<double> volumes_;
    std::vector<std::map<Index, double>> between_;
    DisjointSets sets_;
    std::set<std::pair<double, Pair>> links_;
    std::set<std::pair<double, Index>> by_volume_;
};

}  // namespace

Partition agglomerate(const Graph& quotient, Index clusters, double exponent) {
    Agglomeration agglomeration(quotient, exponent);
    for (Index left = quotient.size(); left > clusters; --left) agglomeration.merge_best_pair();
    return agglomeration.partition();
}

}  // namespace latent::neighbors
