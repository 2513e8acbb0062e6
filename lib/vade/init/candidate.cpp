#include "vade/init/candidate.hpp"

#include "metrics/clustering.hpp"

namespace latent::vade {
namespace {

using neighbors::Partition;

/// The halves of a Gaussian in many dimensions have about a third of their entropy unconfirmed, or
/// more. So at this penalty they tell nothing.
constexpr double disagreement_penalty = 3.5;
constexpr Index compared_neighbours = 5;
constexpr Index measured_rows = 20'000;
constexpr Index agreement_rows = 4'000;

/// Of `a` at every few rows, and `b` at their partners.
metrics::Contingency tabulate(const Partition& a, const Partition& b, Index max_rows,
                              const auto& partner) {
    metrics::Contingency table{{neighbors::cluster_count(a), neighbors::cluster_count(b)}};
    const Index stride = divide_up(std::ssize(a), max_rows);
    for (Index i = 0; i < std::ssize(a); i += stride, ++table.rows)
        ++table.counts(a[i], b[partner(i)]);
    return table;
}

}  // namespace

double agreement(const Partition& a, const Partition& b) {
    return adjusted_rand_index(tabulate(a, b, agreement_rows, std::identity()));
}

void Candidate::measure(const neighbors::Graph& graph) {
    const auto pairs = static_cast<double>(runs.size() * (runs.size() - 1)) / 2;
    Index rank = 0;  // of the neighbour that is compared next
    const auto neighbour = [&](Index i) -> Index {
        const auto& edges = graph.edges[i];
        return edges.empty() ? i
                             : edges[rank++ % std::min(compared_neighbours, std::ssize(edges))].to;
    };
    for (Index a = 0; a < std::ssize(runs); ++a) {
        for (Index b = 0; b < a; ++b) {
            ++rank;
            const auto found = entropies(tabulate(runs[a], runs[b], measured_rows, neighbour));
            entropy += found.marginal / pairs;
            conditional_entropy += found.conditional / pairs;
            stability += agreement(runs[a], runs[b]) / pairs;
        }
    }
}

double Candidate::information() const {
    return entropy - disagreement_penalty * conditional_entropy;
}

}  // namespace latent::vade
