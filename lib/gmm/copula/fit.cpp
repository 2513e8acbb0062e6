#include "gmm/copula/fit.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "checkpoint/tasks.hpp"
#include "gmm/search/starts.hpp"
#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/disclosure.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

// The subsample. Its rows come from a pool, whose clusters are known.
constexpr Index max_copula_pool_rows = 50'000;
constexpr Index max_copula_pool_values = 2'000'000;
constexpr Index max_copula_rows = 5000;
constexpr Index max_copula_values = 400'000;
constexpr Index min_copula_rows = 200;  // however wide they are
constexpr Index rows_per_cluster = 50;  // at least, if the pool has them
constexpr Index min_score_rows = 12;    // fewer have no knots between their extremes

// The ensemble. Its members differ only by their random starts, which a short EM keeps apart.
constexpr double components_per_root_row = 0.7;
constexpr Index copula_iterations = 6;
constexpr Index wanted_members = 4;  // components are given up to afford so many
constexpr Index max_members = 12;
constexpr double ensemble_work = 2e10;   // operations
constexpr double ensemble_values = 2e5;  // to store
constexpr Index max_copula_matrix_width = 200;

// The prior.
constexpr double min_covariance_rows = 10;  // and one more for each column
constexpr double min_score_variance = 1e-4;
constexpr double tied_score_variance = 0.1;  // stands for the interval that tied scores share

constexpr Index max_quantile_knots = 100;
constexpr Index min_quantile_knots = 8;
constexpr Index total_quantile_knots = 30'000;

constexpr Index max_hashed_rows = Index{1} << 20;
/// If more of the rows than this repeat another, so must the drawn ones to be like them.
constexpr double max_repeated_share = 0.2;

/// The rows that a copula is fitted to, one cluster after another.
struct CopulaSample {
    Matrix<double> rows;
    std::vector<double> weights;  // they average 1
    std::vector<Index> numbers;   // of the clusters
    std::vector<IndexRange> ranges;
};

CopulaSample stratify(const RowSource& source, const RowSupervision& supervision,
                      AssignClusters assign, Random random) {
    const auto affordable = [&](Index rows, Index values) {
        return std::clamp(values / source.columns(), min_copula_rows, rows);
    };
    const Index pool_size = affordable(max_copula_pool_rows, max_copula_pool_values);
    std::vector<Index> pool;
    for (Index row = 0; row < supervision.sample_weights.size(); ++row) {
        if (supervision.weight(row) > 0) pool.push_back(row);
    }
    pool = pool.empty() ? random.stratified(source.rows(), pool_size)
                        : take(pool, random.stratified(std::ssize(pool), pool_size));
    const Array pooled = gathered(source, pool);
    const auto assigned = assign(pooled, supervision.select(pool));
    std::map<Index, std::vector<Index>> strata;
    for (Index i = 0; i < std::ssize(pool); ++i) strata[assigned[i]].push_back(i);

    CopulaSample sample;
    std::vector<Index> chosen;
    for (const auto& [number, own] : strata) {
        const Index count = std::ssize(own);
        if (count < fewest_rows) continue;  // what is drawn from it would be a copy
        const Index share = count * affordable(max_copula_rows, max_copula_values) / pooled.rows();
        const auto drawn = take(own, random.stratified(count, std::max(share, rows_per_cluster)));
        sample.numbers.push_back(number);
        sample.ranges.push_back({std::ssize(chosen), std::ssize(drawn)});
        for (const Index i : drawn) {
            chosen.push_back(i);
            sample.weights.push_back(supervision.weight(pool[i]) * static_cast<double>(count) /
                                     static_cast<double>(drawn.size()));
        }
    }
    if (chosen.empty()) return sample;
    sample.rows = take(*rows_of(pooled), chosen);
    as_eigen(sample.weights) /= as_eigen(sample.weights).mean();
    return sample;
}

/// The linear relations among the numeric columns.
CollinearColumns relations_among(const Table& table, const Summary& summary,
                                 const std::vector<Index>& numeric) {
    const Summary part{
        take(summary.columns, numeric),
        with_columns(rows_of(Array::of(summary.sample.view())), numeric)->all().to_matrix(),
        summary.distinct_sample_rows};
    CollinearColumns collinear = find_collinear_columns(
        *with_columns(table.values, numeric), part, std::ssize(numeric) <= max_copula_matrix_width);
    // The marginal of a constant column holds it already.
    std::erase_if(collinear.derived, [](const auto& derived) { return derived.terms.empty(); });
    return collinear;
}

/// The marginals of one cluster. It borrows those of `whole` where it has too few values.
Copula::Cluster describe_cluster(const Copula& copula, const CopulaSample& sample, Index position,
                                 std::span<const SortedColumn> whole) {
    const auto [first, count] = sample.ranges[position];
    const auto rows = sample.rows.view().row_range(first, count);
    const auto weights = std::span(sample.weights).subspan(first, count);
    Copula::Cluster cluster{sample.numbers[position],
                            as_eigen(weights).sum() / static_cast<double>(sample.rows.rows()),
                            count};
    const Index knots =
        std::clamp(total_quantile_knots / (rows.columns * std::ssize(sample.ranges)),
                   min_quantile_knots, max_quantile_knots);
    for (Index d = 0; d < std::ssize(whole); ++d) {
        const SortedColumn own(rows, copula.numeric[d], weights);
        cluster.quantiles.push_back(
            quantile_function(own.size() < fewest_rows ? whole[d] : own, knots));
    }
    Categories counts(copula.levels, 1);
    for (Index i = 0; i < count; ++i) {
        for (Index c = 0; c < counts.columns(); ++c) {
            const Index level = counts.position(c, rows(i, copula.categorical[c]));
            if (level >= 0) counts.probabilities(0, level) += weights[i];
        }
    }
    const auto totals = counts.probabilities.values();
    cluster.level_weights.assign(totals.begin(), totals.end());
    return cluster;
}

Problem score_problem(const Copula& copula, const CopulaSample& sample) {
    const Array scores = copula.encoded(sample.rows);
    const Index width = std::ssize(copula.numeric);
    const bool has_missing = has_missing_values(scores, width);
    const ColumnSummary standard{
        .minimum = -1, .maximum = 1, .deviation = 1, .typical_spacing = 1, .low = -1, .high = 1};
    Problem problem({rows_of(scores), {Array::of(sample.weights)}, has_missing},
                    std::vector(width, standard), copula.levels);
    problem.floor.minimum.assign(width, min_score_variance / 2);
    problem.prior = {.covariance_rows = min_covariance_rows + static_cast<double>(width),
                     .category_rows = 2,
                     .weight_rows = 1,
                     .added_variance = copula.added_variance};
    return problem;
}

struct EnsembleSpec {
    ModelSpec member;
    Index members;
};

/// The largest ensemble that the budget allows. Covariances are diagonal if it has no full one for
/// each cluster.
EnsembleSpec affordable_ensemble(const Problem& problem, Index clusters) {
    const auto rows = static_cast<double>(problem.data.rows->rows());
    const auto width = static_cast<double>(problem.columns.size());
    const auto levels =
        static_cast<double>(std::reduce(problem.levels.begin(), problem.levels.end()));
    const auto total_components = [&](Covariance model) {
        const double values = (has_matrices(model) ? width * width : 6 * width) + levels + 30;
        const double e_step = rows * values * relative_cost(problem.data);
        const double m_step = has_matrices(model) ? 10 * values * width : 0;
        return static_cast<Index>(std::min(
            ensemble_values / values, ensemble_work / (copula_iterations + 2) / (e_step + m_step)));
    };
    const Covariance model =
        total_components(Covariance::full) >= clusters ? Covariance::full : Covariance::diag;
    const Index total = total_components(model);
    const Index wanted = clusters - 1 + std::lround(components_per_root_row * std::sqrt(rows));
    const Index components = std::clamp(total / wanted_members, clusters, wanted);
    return {{model, components}, std::clamp<Index>(total / components, 1, max_members)};
}

/// Fits the members, and finds how each shares out the clusters.
void fit_members(const CopulaSample& sample, Index seed, Copula& copula) {
    const Problem problem = score_problem(copula, sample);
    const Index clusters = std::ssize(sample.ranges);
    const EnsembleSpec spec = affordable_ensemble(problem, clusters);
    // A start has a centre on each cluster, and the others on random rows.
    Subsample labelled(problem, problem.data);
    labelled.problem.classes = clusters;
    for (Index c = 0; c < clusters; ++c)
        std::fill_n(labelled.labels.begin() + sample.ranges[c].first, sample.ranges[c].count, c);
    copula.members = run_tasks("copula", spec.members, Runner::thread, [&](Index m) {
        const Mixture start =
            make_start(labelled, spec.member, Init::random, 0, Random(seed, "copula start", m));
        return run_em(problem, start, {0, copula_iterations}).mixture;
    });
    for (auto& cluster : copula.clusters) cluster.shares = {spec.members, spec.member.components};
    for (Index m = 0; m < spec.members; ++m) {
        const Scores scores = labelled.score(copula.members[m], ScoreDetail::probabilities);
        for (Index c = 0; c < clusters; ++c) {
            const auto [first, count] = sample.ranges[c];
            std::ranges::copy(mean_row(scores.probabilities.view().row_range(first, count),
                                       std::span(sample.weights).subspan(first, count)),
                              copula.clusters[c].shares.row(m).begin());
        }
    }
}

std::vector<std::uint32_t> hashes_to_avoid(const RowSource& source) {
    if (source.rows() > max_hashed_rows) return {};
    const auto full = row_hashes(source);
    std::vector<std::uint32_t> hashes(full.begin(), full.end());
    std::ranges::sort(hashes);
    hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
    const double distinct = static_cast<double>(hashes.size()) / static_cast<double>(full.size());
    return 1 - distinct > max_repeated_share ? std::vector<std::uint32_t>() : hashes;
}

}  // namespace

std::optional<Copula> fit_copula(const Table& table, const Summary& summary,
                                 const RowSupervision& supervision, AssignClusters assign,
                                 Index seed) {
    const CopulaSample sample =
        stratify(*table.values, supervision, assign, Random(seed, "copula sample"));
    if (sample.rows.rows() < min_score_rows) return {};
    Copula copula(table.schema);
    std::vector<SortedColumn> columns;
    for (const Index j : copula.numeric) {
        SortedColumn& column = columns.emplace_back(sample.rows, j, sample.weights);
        if (column.size() < fewest_rows) {  // too few to describe, or to disclose
            const ColumnSummary& all = summary.columns[j];
            column.values = {roundest_between(all.minimum, all.maximum)};
            column.weights = {1};
        }
        copula.scores.push_back(normal_scores(column));
        copula.grids.push_back(DecimalGrid::of(column.values, table.values->type()));
        copula.added_variance.push_back(min_score_variance +
                                        tied_score_variance * column.tie_probability());
    }
    if (!columns.empty()) copula.collinear = relations_among(table, summary, copula.numeric);
    for (Index c = 0; c < std::ssize(sample.ranges); ++c)
        copula.clusters.push_back(describe_cluster(copula, sample, c, columns));
    fit_members(sample, seed, copula);
    copula.hashes = hashes_to_avoid(*table.values);
    return copula;
}

}  // namespace latent::gmm
