#include "gmm/copula/draw.hpp"

#include <cassert>
#include <cmath>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "parallel/parallel_for.hpp"
#include "preprocess/row_hashes.hpp"

namespace latent::gmm {
namespace {

/// A row that is still a copy or impossible after so many draws is kept: there may be no other.
constexpr Index max_draws = 50;
constexpr double negligible_share = 1e-6;

/// Draws from one cluster by one member. The member gives the ranks of the values, and the
/// cluster's quantile functions the values themselves.
class ClusterSampler {
public:
    ClusterSampler(const Copula& copula, const Copula::Cluster& cluster, Index member)
        : copula_(copula),
          cluster_(cluster),
          member_(copula.members[member]),
          shares_(cluster.shares.row(member)) {
        if (member_.categories.empty()) return;
        level_factors_ = mean_row(member_.categories.probabilities, shares_);
        as_eigen(level_factors_) =
            as_eigen(cluster.level_weights).cwiseQuotient(as_eigen(level_factors_));
    }

    /// `factors` are the components' Cholesky factors.
    void draw(std::span<const Matrix<double>> factors, Random& random,
              std::span<double> row) const {
        const Index k = random.weighted(shares_);
        std::vector<double> scores(member_.width());
        member_.draw(k, factors[k], random, scores);
        for (Index d = 0; d < member_.dimensions(); ++d) {
            const PiecewiseLinear& quantiles = cluster_.quantiles[d];
            const double value = std::clamp(quantiles(probability_below(d, scores[d])),
                                            quantiles.y.front(), quantiles.y.back());
            row[copula_.numeric[d]] = copula_.grids[d].rounded(value);
        }
        const Categories& categories = member_.categories;
        for (Index c = 0; c < categories.columns(); ++c) {
            std::vector<double> weights(categories.levels[c]);
            as_eigen(weights) =
                as_eigen(categories.of(k, c))
                    .cwiseProduct(as_eigen(level_factors_)
                                      .segment(categories.offsets[c], categories.levels[c]));
            row[copula_.categorical[c]] = std::ranges::max(weights) > 0
                                              ? static_cast<double>(random.weighted(weights))
                                              : scores[member_.dimensions() + c];
        }
    }

private:
    /// The distribution function of a score. It is not Φ, but makes the draws exactly uniform.
    double probability_below(Index d, double score) const {
        double total = 0;
        for (Index k = 0; k < member_.components(); ++k) {
            if (shares_[k] < negligible_share) continue;
            const double scale = std::sqrt(2 * member_.variance(k, d));
            total += shares_[k] * std::erfc((member_.means(k, d) - score) / scale) / 2;
        }
        return total;
    }

    const Copula& copula_;
    const Copula::Cluster& cluster_;
    const Mixture& member_;
    std::span<const double> shares_;
    std::vector<double> level_factors_;  // a level's frequency in the cluster over the member's
};

/// Computes the derived columns from the others. False if one leaves its range.
bool derive_columns(const Copula& copula, std::span<double> row) {
    constexpr double tolerance = 1e-6;  // of the range, for the rounding of the coefficients
    bool possible = true;
    for (const auto& [d, constant, terms] : copula.collinear.derived) {
        double value = constant;
        for (const auto& term : terms) value += term.coefficient * row[copula.numeric[term.source]];
        row[copula.numeric[d]] = value = copula.grids[d].snapped(value);
        const auto [low, high] = copula.range(d);
        possible = possible && std::max(low - value, value - high) <= tolerance * (high - low);
    }
    return possible;
}

bool is_training_row(const Copula& copula, std::span<const double> row) {
    std::vector<float> values(row.begin(), row.end());
    return std::ranges::binary_search(copula.hashes, static_cast<std::uint32_t>(row_hash(values)));
}

}  // namespace

DrawnRows draw_rows(const Copula& copula, Index seed, IndexRange rows,
                    std::optional<Index> cluster) {
    assert(!cluster || copula.find_cluster(*cluster));
    const Index members = std::ssize(copula.members);
    std::vector<std::vector<Matrix<double>>> factors(members);
    parallel_for(members, [&](Index m) {
        for (Index k = 0; k < copula.members[m].components(); ++k)
            factors[m].push_back(copula.members[m].cholesky_factor(k));
    });
    std::vector<double> weights;
    std::vector<ClusterSampler> samplers;  // [clusters × members]
    for (const Copula::Cluster& each : copula.clusters) {
        weights.push_back(!cluster || each.number == *cluster ? each.weight : 0);
        for (Index m = 0; m < members; ++m) samplers.emplace_back(copula, each, m);
    }
    DrawnRows drawn{Array(Type::float64, {rows.count, copula.members[0].width()}),
                    std::vector<std::int32_t>(rows.count)};
    parallel_for(rows.count, [&](Index i) {
        Random random(seed, "copula", 0, rows.first + i);
        const Index c = random.weighted(weights);
        drawn.clusters[i] = static_cast<std::int32_t>(copula.clusters[c].number);
        const auto row = drawn.rows.matrix<double>().row(i);
        for (Index attempt = 0; attempt < max_draws; ++attempt) {
            const Index m = random.below(members);
            samplers[c * members + m].draw(factors[m], random, row);
            if (derive_columns(copula, row) && !is_training_row(copula, row)) break;
        }
    });
    return drawn;
}

}  // namespace latent::gmm
