#include "gmm/anomaly/ensemble_fit.hpp"

#include <array>
#include <cmath>

#include "gmm/anomaly/cross_validation.hpp"
#include "gmm/em/m_step.hpp"
#include "gmm/search/starts.hpp"
#include "math/eigen.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

/// Each member is fitted to a random half of the sample. So their errors differ, and the difference
/// between two of them is never a single row.
constexpr Index most_sample_rows = 1024;
constexpr Index least_sample_rows = 10;

constexpr std::array<Index, 5> member_components{2, 3, 5, 8, 12};
/// A member needs so many rows for each component, and drops one that ends with fewer.
constexpr Index least_component_rows = 5;
constexpr Index member_iterations = 4;

/// The Gaussian is fitted to this share of its rows, as is usual for the minimum covariance
/// determinant (Rousseeuw and Van Driessen 1999). A wider table would make it slow to score.
constexpr double untrimmed_share = 0.75;
constexpr Index max_gaussian_width = 50;

constexpr double shrinkage_rows = 10;     // towards the pooled variances and level frequencies
constexpr double added_variance = 0.005;  // of the column's; keeps tied values from collapsing

/// In random order.
std::vector<Index> sample_rows(Index rows) {
    Random random(0, "ensemble");
    auto chosen = random.subset(rows, most_sample_rows);
    random.shuffle(chosen);
    return chosen;
}

/// Pulls in the sample's extreme values, and takes the column's mean and deviation from its trimmed
/// range. One wild value would otherwise hide all else in the column.
void winsorise(Matrix<double>& sample, Index j, ColumnSummary& column) {
    const double reach = column.high - column.low;
    std::vector<double> values;
    for (Index i = 0; i < sample.rows(); ++i) {
        if (std::isnan(sample(i, j))) continue;
        values.push_back(std::clamp(sample(i, j), column.low, column.high));
        sample(i, j) = std::clamp(sample(i, j), column.low - reach, column.high + reach);
    }
    if (values.empty() || std::ranges::min(values) == std::ranges::max(values)) return;
    column.mean = as_eigen(values).mean();
    column.deviation = std::sqrt((as_eigen(values).array() - column.mean).square().mean());
}

/// `sample` has the `columns` of the table.
Problem ensemble_problem(Matrix<double> sample, const Array& weights, const Schema& schema,
                         const Summary& summary, std::span<const Index> columns) {
    std::vector<ColumnSummary> gaussian;
    std::vector<Index> levels;
    Prior prior{.covariance_rows = shrinkage_rows, .category_rows = shrinkage_rows};
    for (const Index j : columns) {
        if (schema.is_categorical(j)) {
            levels.push_back(schema.level_count(j));
            continue;
        }
        ColumnSummary& column = gaussian.emplace_back(summary.columns[j]);
        winsorise(sample, std::ssize(gaussian) - 1, column);
        prior.added_variance.push_back(added_variance * column.deviation * column.deviation);
    }
    prior.diagonal_rows = static_cast<double>(gaussian.size());
    const Array rows = Array::of(sample.view());
    const bool has_missing = has_missing_values(rows, std::ssize(gaussian));
    Problem problem({rows_of(rows), {weights}, has_missing}, gaussian, levels);
    problem.prior = prior;
    problem.search_arithmetic = Type::float64;
    return problem;
}

/// The problem for some of its rows, whose weights then average 1, as the prior assumes.
Problem restricted(Problem problem, std::span<const Index> rows) {
    Observations& data = problem.data;
    std::vector<double> weights;
    for (const Index row : rows) weights.push_back(data.supervision.weight(row));
    as_eigen(weights) /= as_eigen(weights).mean();
    data.rows = rows_of(gathered(*data.rows, rows));
    data.supervision.sample_weights = Array::of(weights);
    return problem;
}

Mixture improved(const Problem& problem, const Mixture& mixture) {
    return m_step(e_step(problem.data, mixture, Type::float64), mixture, problem.floor,
                  Type::float64, problem.prior)
        .mixture;
}

/// A mixture, and the rows of the sample that it was fitted to.
struct MemberFit {
    Mixture mixture;
    std::vector<Index> rows;
};

MemberFit fit_member(const Problem& sample, const ModelSpec& spec) {
    Random random(0, "member", spec.components);
    const Index size = sample.data.rows->rows();
    const auto half = random.subset(size, size / 2);
    const Problem problem = restricted(sample, half);
    Mixture mixture = make_start({problem, problem.data}, spec, Init::k_means_plus_plus, 0, random);
    for (Index i = 0; i < member_iterations; ++i) mixture = improved(problem, mixture);
    auto kept = first_indices(spec.components);
    const double least = std::min(least_component_rows / static_cast<double>(half.size()),
                                  std::ranges::max(mixture.weights));
    std::erase_if(kept, [&](Index k) { return mixture.weights[k] < least; });
    mixture = mixture.select(kept);
    mixture.normalise();
    return {mixture, half};
}

/// Refits one Gaussian again and again to the rows that are most likely under it.
MemberFit fit_trimmed_gaussian(const Problem& sample, Covariance model) {
    MemberFit fit = fit_member(sample, {model, 1});
    const auto half = fit.rows;
    const Array rows = gathered(*sample.data.rows, half);
    const auto untrimmed = static_cast<Index>(untrimmed_share * static_cast<double>(half.size()));
    for (Index step = 0; step < member_iterations; ++step) {
        const auto scores = LocalDensity(fit.mixture)(rows);
        auto order = first_indices(std::ssize(half));
        std::ranges::stable_sort(order, std::greater(), [&](Index i) { return scores[i]; });
        order.resize(std::max(untrimmed, least_component_rows));
        fit.rows = take(half, order);
        fit.mixture = improved(restricted(sample, fit.rows), fit.mixture);
    }
    return fit;
}

std::vector<MemberFit> fit_ensemble_members(const Problem& sample, bool shared) {
    const Index half = sample.data.rows->rows() / 2;
    const Index width = std::ssize(sample.columns);
    const bool correlations = !shared && width <= max_gaussian_width && 2 * width <= half;
    std::vector fits{
        fit_trimmed_gaussian(sample, correlations ? Covariance::full : Covariance::diag)};
    for (const Index components : member_components) {
        if (components * least_component_rows <= half)
            fits.push_back(fit_member(sample, {Covariance::diag, components}));
    }
    return fits;
}

}  // namespace

std::optional<EnsembleFit> fit_anomaly_ensemble(const Table& table, const Summary& summary,
                                                const RowSupervision& supervision, bool shared) {
    const auto rows = sample_rows(table.values->rows());
    if (std::ssize(rows) < least_sample_rows) return {};
    AnomalyEnsemble ensemble{first_indices(table.schema.width())};
    auto& columns = ensemble.columns;
    std::erase_if(columns, [&](Index j) { return summary.columns[j].constant(); });
    std::ranges::stable_partition(columns,
                                  [&](Index j) { return !table.schema.is_categorical(j); });
    if (columns.empty()) return {};

    const Problem sample =
        ensemble_problem(take(*with_columns(table.values, columns), rows),
                         supervision.select(rows).sample_weights, table.schema, summary, columns);
    const auto fits = fit_ensemble_members(sample, shared);
    Optimism optimism;
    for (const MemberFit& fit : fits) {
        ensemble.members.emplace_back(fit.mixture);
        const auto own = cross_validate(restricted(sample, fit.rows), fit.mixture,
                                        [](const Mixture& refitted, const RowSource& fold) {
                                            return LocalDensity(refitted)(fold.all());
                                        });
        for (const auto& [row, amount] : own.by_row)
            optimism.by_row[rows[fit.rows[row]]] += amount / static_cast<double>(fits.size());
    }
    ensemble.matching = {sample.data.rows->all().to_matrix(),
                         [&](const Array& masked) { return ensemble.mean_density(masked); }};
    return EnsembleFit{std::move(ensemble), std::move(optimism)};
}

}  // namespace latent::gmm
