#include "gmm/search/search.hpp"

#include "base/phases.hpp"
#include "checkpoint/scope.hpp"

namespace latent::gmm {
namespace {

// In log-likelihood per row.
constexpr double large_table_tolerance = 1e-6;
constexpr double prior_tolerance = 1e-5;  // few rows change their cluster after that
constexpr double float32_resolution = 1e-6;

// With fewer passes or more overfitting than this, a diagonal model is searched before matrices.
constexpr double ample_passes = 1500;
constexpr double max_expected_gap = 0.02;
constexpr double max_diagonal_passes = 600;
constexpr double diagonal_share = 0.2;    // of the budget
constexpr std::size_t max_finalists = 3;  // with the diagonal fit

constexpr double halving_tolerance = 1e-4;
constexpr double same_fit_difference = 0.1;  // between the rows' log-likelihoods, on average

double default_tolerance(const Problem& problem, const Mixture& start) {
    constexpr double share_of_overfit = 1.0 / 300;
    if (problem.prior) return std::max(prior_tolerance, share_of_overfit * problem.overfit(start));
    return problem.data.rows->rows() >= large_table ? large_table_tolerance
                                                    : SearchOptions::default_tolerance;
}

/// Spends part of `budget` on a diagonal model, which is cheaper and overfits less.
Mixture search_diagonal(const Subsample& sample, Index components, SearchBudget& budget,
                        const SearchOptions& options) {
    const ModelSpec spec{Covariance::diag, components};
    SearchBudget own(sample.problem, spec);
    own.passes =
        std::min(budget.passes * budget.cost / own.cost * diagonal_share, max_diagonal_passes);
    budget.passes -= own.passes * own.cost / budget.cost;
    Progress silent;
    return search_optima(sample, spec, own, options, {}, silent)[0].mixture;
}

/// For a tolerance of 0: restarts of plain EM on all rows, and no search.
EmResult run_plain_em(const Problem& problem, const Subsample& sample, const ModelSpec& spec,
                      const SearchOptions& options, Progress& progress) {
    const Index starts = options.restarts.value_or(1);
    EmResult best;
    Phases phases(progress);
    for (Index number = 0; number < starts; ++number) {
        const Mixture start =
            make_start(sample, spec, options.init, number, Random(options.seed, "start", number));
        EmResult fit = run_to_convergence(problem, start, options, phases.next_of(starts - number));
        if (number == 0 || fit.beats(best)) best = std::move(fit);
    }
    return best;
}

/// The best optimum, and those within two standard errors of it that are not the same fit.
std::vector<EmResult> close_optima(const Problem& problem, const Subsample& sample,
                                   std::span<const EmResult> optima) {
    std::vector<EmResult> close{optima[0]};
    if (optima.size() == 1) return close;
    const auto best = sample.score(optima[0].mixture, ScoreDetail::clusters).log_likelihoods;
    for (const EmResult& next : optima.subspan(1)) {
        const auto other = sample.score(next.mixture, ScoreDetail::clusters).log_likelihoods;
        double squares = 0;
        for (Index i = 0; i < sample.size(); ++i)
            squares += std::pow(sample.weights[i] * (best[i] - other[i]), 2);
        const double error = std::sqrt(squares * (1 - sample.fraction));
        const bool same =
            error < same_fit_difference * problem.data.total_weight() / std::sqrt(sample.size());
        if (!same && !optima[0].beats(next, 2 * error)) close.push_back(next);
    }
    return close;
}

/// Every fit gets 2 iterations on all rows; and the best two 30 more, if the second may catch up.
void successive_halving(const Problem& problem, std::vector<EmResult>& fits,
                        const SearchOptions& options) {
    constexpr double gains_to_come = 20;  // each as large as the last
    for (const Index iterations : {2, 30}) {
        if (fits.size() == 1) break;
        EmOptions em = options.limited_to({halving_tolerance, iterations});
        for (EmResult& fit : fits) {
            fit = run_em(problem, fit.mixture, em);
            em.incumbent = fits.data();
        }
        std::ranges::stable_sort(fits, is_better);
        const auto& trace = fits[1].trace;
        const double gain = trace.back() - trace[std::max<Index>(std::ssize(trace) - 2, 0)];
        fits.resize(fits[0].beats(fits[1], gains_to_come * gain) ? 1 : 2);
    }
}

/// From the subsample's optima to a converged fit on all rows. A `diagonal` fit competes too.
EmResult refine_on_all_rows(const Problem& problem, const Subsample& sample,
                            std::vector<EmResult> optima, const std::optional<Mixture>& diagonal,
                            const SearchOptions& options, Progress& progress) {
    const bool sampled = sample.fraction < 1;
    const Problem fast = sampled ? problem.in_search_arithmetic() : problem;
    if (sampled) {
        optima = close_optima(problem, sample, optima);
        if (diagonal) optima.insert(optima.begin() + 1, EmResult{*diagonal});
        if (diagonal && optima.size() > max_finalists) optima.resize(max_finalists);
        successive_halving(fast, optima, options);
    }
    EmResult best = run_to_convergence(fast, optima[0].mixture, options, progress);
    if (fast.arithmetic == problem.arithmetic) return best;
    return run_to_convergence(problem, best.mixture, options, progress, best.converged);
}

}  // namespace

Subsample subsample_for(const Problem& problem, const ModelSpec& spec, Index size,
                        const SearchOptions& options) {
    const auto simple = [&] {
        return simple_subsample(problem, size, Random(options.seed, "sample"));
    };
    if (size == problem.data.rows->rows() || spec.components == 1) return simple();
    const auto fit_pilot = [&] {
        const Subsample sample = simple();
        const Mixture start =
            make_start(sample, spec, Init::k_means_plus_plus, 0, Random(options.seed, "pilot"));
        return run_em(sample.problem, start, {.tolerance = 1e-2, .max_iterations = 4});
    };
    const Attempt pilot = checkpointed("pilot", [&] { return attempt(fit_pilot); });
    if (!pilot.fit) return simple();  // other starts may still succeed
    return importance_subsample(problem, size, pilot.fit->mixture,
                                Random(options.seed, "guided sample"));
}

EmResult run_to_convergence(const Problem& problem, const Mixture& start,
                            const SearchOptions& options, Progress& progress,
                            bool start_converged) {
    const double tolerance = options.tolerance.value_or(default_tolerance(problem, start));
    const auto report = [&](double fraction, Index iteration) {
        progress.advance(fraction, fmt::format("iteration {}", iteration));
    };
    EmResult fit = run_em(problem, start,
                          {tolerance, options.max_iterations, nullptr, start_converged, report});
    // A few iterations give no rate to extrapolate from, but do show that a start was an optimum.
    const double change =
        std::abs(fit.trace.back() - fit.trace.front()) / problem.data.total_weight();
    const double resolution = fit.arithmetic == Type::float32 ? float32_resolution : 0;
    if (tolerance > 0 && fit.iterations() > 0 && change < std::max(tolerance, resolution))
        fit.converged = true;
    return fit;
}

EmResult fit_candidate(const Problem& problem, const ModelSpec& spec, SearchBudget budget,
                       const SearchOptions& options, std::vector<Mixture> warm_starts,
                       Progress& progress) {
    Problem preliminary = problem;
    preliminary.floor.is_preliminary = true;
    const Subsample sample = subsample_for(preliminary, spec, budget.rows, options);
    if (options.tolerance == 0) return run_plain_em(problem, sample, spec, options, progress);
    std::optional<Mixture> diagonal;
    if (spec.model > Covariance::tied && !problem.columns.empty() && spec.components > 1 &&
        !options.restarts &&
        (budget.passes < ample_passes || sample.expected_gap(spec) > max_expected_gap)) {
        diagonal = search_diagonal(sample, spec.components, budget, options).as(spec.model);
        warm_starts.push_back(*diagonal);
    }
    Phases phases(progress);
    auto optima = search_optima(sample, spec, budget, options, warm_starts, phases.next(0.6));
    return refine_on_all_rows(problem, sample, std::move(optima), diagonal, options,
                              phases.next(1));
}

}  // namespace latent::gmm
