#include "vade/init/consensus.hpp"

#include <cmath>

#include "math/eigen.hpp"
#include "metrics/matching.hpp"

namespace latent::vade {
namespace {

using neighbors::Partition;

/// A candidate's vote falls by e with this much of its score, about the error of its measurement.
constexpr double vote_scale = 0.05;
constexpr double least_vote = 1e-3;

struct Voter {
    const Partition* run;
    double weight;
};

/// A run that splits a cluster of the reference, and merges two others, disagrees on both. So a
/// part that one-to-one matching takes from its largest overlap is moved wholly to its match.
/// `overlaps` is [clusters of the run × those of the reference].
void move_to_matches(Matrix<float>& overlaps) {
    Matrix<double> gains(overlaps.rows(), std::max(overlaps.rows(), overlaps.columns()));
    as_eigen(gains).leftCols(overlaps.columns()) = as_eigen(overlaps).cast<double>();
    for (Index part = 0; const Index match : metrics::best_matching(gains)) {
        auto row = as_eigen(overlaps).row(part++);
        if (match < row.size() && row[match] < row.maxCoeff()) row.setUnit(match);
    }
}

enum class Matching { by_overlap, one_to_one };

/// The runs' votes for the clusters of a `reference` partition. A run's cluster votes for each in
/// proportion to the rows that they share.
class Votes {
public:
    Votes(std::span<const Voter> voters, const Partition& reference, Matching matching)
        : voters_(voters), sum_(neighbors::cluster_count(reference)) {
        for (const auto& [run, weight] : voters) {
            Matrix<float>& table =
                tables_.emplace_back(neighbors::cluster_count(*run), std::ssize(sum_));
            for (std::size_t i = 0; i < reference.size(); ++i) ++table((*run)[i], reference[i]);
            if (matching == Matching::one_to_one) move_to_matches(table);
            for (auto row : as_eigen(table).rowwise())
                row *= static_cast<float>(weight) / std::max(row.sum(), 1.F);
        }
    }

    std::span<const float> of(Index row) {
        std::ranges::fill(sum_, 0);
        for (std::size_t v = 0; v < voters_.size(); ++v)
            as_eigen(sum_) += as_eigen(tables_[v].row((*voters_[v].run)[row]));
        return sum_;
    }

private:
    std::span<const Voter> voters_;
    std::vector<Matrix<float>> tables_;
    std::vector<float> sum_;
};

/// If no candidate is informative, all have to cut through dense regions. How many edges they cut
/// then says little, and they are compared by stability alone.
std::vector<double> scores_of(std::span<const Candidate> candidates) {
    const bool informative =
        std::ranges::max_element(candidates, {}, &Candidate::information)->information() > 0;
    std::vector<double> scores;
    for (const Candidate& each : candidates)
        scores.push_back(informative ? each.information() : each.stability);
    return scores;
}

/// Their weights add up to 1.
std::vector<Voter> voters_of(std::span<const Candidate> candidates) {
    const auto scores = scores_of(candidates);
    const double best = std::ranges::max(scores);
    std::vector<Voter> voters;
    double total = 0;
    for (std::size_t c = 0; c < candidates.size(); ++c) {
        const double weight = std::exp((scores[c] - best) / vote_scale);
        if (weight < least_vote) continue;
        for (const Partition& run : candidates[c].runs)
            total += voters.emplace_back(&run, weight).weight;
    }
    for (Voter& voter : voters) voter.weight /= total;
    return voters;
}

/// The run that agrees best with the voters.
Partition medoid(std::span<const Candidate> candidates, std::span<const Voter> voters,
                 Index clusters) {
    Partition best;
    double best_support = -HUGE_VAL;
    for (const Candidate& candidate : candidates) {
        for (Partition run : candidate.runs) {
            neighbors::renumber_by_size(run);
            if (clusters > 0 && neighbors::cluster_count(run) != clusters) continue;
            double support = 0;
            for (const Voter& voter : voters) support += voter.weight * agreement(run, *voter.run);
            if (support <= best_support) continue;
            best = std::move(run);
            best_support = support;
        }
    }
    return best;
}

}  // namespace

const Candidate& leader(std::span<const Candidate> candidates) {
    const auto scores = scores_of(candidates);
    return candidates[std::ranges::max_element(scores) - scores.begin()];
}

SoftLabels consensus(std::span<const Candidate> candidates, Index clusters) {
    const auto voters = voters_of(candidates);
    const Partition reference = medoid(candidates, voters, clusters);
    Votes votes(voters, reference, Matching::by_overlap);
    Partition elected(reference.size());
    std::vector<bool> wins(neighbors::cluster_count(reference));
    for (Index i = 0; i < std::ssize(elected); ++i) {
        as_eigen(votes.of(i)).maxCoeff(&elected[i]);
        wins[elected[i]] = true;
    }
    // If their number is given, a cluster that wins no row keeps its own.
    for (Index i = 0; clusters > 0 && i < std::ssize(elected); ++i) {
        if (!wins[reference[i]]) elected[i] = reference[i];
    }
    neighbors::renumber_by_size(elected);
    return with_confidences(candidates,
                            neighbors::cluster_count(elected) >= clusters ? elected : reference);
}

SoftLabels with_confidences(std::span<const Candidate> candidates, const Partition& clusters) {
    const auto voters = voters_of(candidates);
    Votes votes(voters, clusters, Matching::one_to_one);
    SoftLabels labels;
    for (Index i = 0; i < std::ssize(clusters); ++i) labels.add(clusters[i], votes.of(i));
    return labels;
}

}  // namespace latent::vade
