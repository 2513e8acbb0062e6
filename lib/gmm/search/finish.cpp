#include "gmm/search/finish.hpp"

namespace latent::gmm {
namespace {

/// The standard error, due to the sampling, of the difference in log-likelihood between two fits.
double error_of_difference(const Sample& sample, const EmResult& a, const EmResult& b) {
    const auto first = sample.score(a.mixture).log_likelihoods;
    const auto second = sample.score(b.mixture).log_likelihoods;
    double squares = 0;
    for (Index i = 0; i < sample.size(); ++i)
        squares += std::pow(sample.weights[i] * (first[i] - second[i]), 2);
    return std::sqrt(squares * (1 - sample.fraction));
}

/// The leader, and the finalists that the sample cannot tell from it.
std::vector<Mixture> close_finalists(const Problem& problem, const Sample& sample,
                                     std::span<const EmResult> finalists) {
    std::vector<Mixture> close{finalists[0].mixture};
    for (const EmResult& next : finalists.subspan(1)) {
        const double error = error_of_difference(sample, finalists[0], next);
        const bool same = error < 0.1 * problem.data.total() / std::sqrt(sample.size());
        if (!same && !finalists[0].beats(next, 2 * error)) close.push_back(next.mixture);
    }
    return close;
}

/// All take two steps on all rows; and the best two some more, if the second may yet catch up.
std::vector<EmResult> race(const Problem& problem, const std::vector<Mixture>& runners,
                           const SearchOptions& options) {
    std::vector<EmResult> field;
    field.reserve(runners.size());
    for (const Mixture& runner : runners) field.push_back({runner});
    for (const Index iterations : {2, 30}) {
        if (field.size() == 1) break;
        Climb plan{options.at_least(1e-4), std::min(iterations, options.max_iterations)};
        for (EmResult& runner : field) {
            runner = climb(problem, runner.mixture, plan);
            plan.rival = field.data();
        }
        std::ranges::stable_sort(field, is_better);
        const auto& trace = field[1].trace;
        const double pace = trace.back() - trace[std::max<Index>(std::ssize(trace) - 2, 0)];
        field.resize(field[0].beats(field[1], 20 * pace) ? 1 : 2);
    }
    return field;
}

}  // namespace

EmResult converge(const Problem& problem, const Mixture& start, const SearchOptions& options,
                  Progress& progress, bool polish) {
    const bool lenient = !options.tolerance && problem.data.rows->rows() >= large_table;
    const double tolerance = options.at_least(lenient ? 1e-6 : 0);
    EmResult fit = climb(
        problem, start,
        {tolerance, options.max_iterations, nullptr, polish, [&](double fraction, Index iteration) {
             progress.advance(fraction, fmt::format("iteration {}", iteration));
         }});
    // A few iterations give no rate to project from, but do show that a start was an optimum.
    const double change = std::abs(fit.trace.back() - fit.trace.front()) / problem.data.total();
    const double resolution = fit.arithmetic == Type::float32 ? 1e-6 : 0;
    if (tolerance > 0 && fit.iterations() > 0 && change < std::max(tolerance, resolution))
        fit.converged = true;
    return fit;
}

EmResult finish(const Problem& problem, const Sample& sample, std::span<const EmResult> finalists,
                const std::optional<Mixture>& simpler, const SearchOptions& options,
                Progress& progress) {
    const bool sampled = sample.fraction < 1;
    const Problem course = sampled ? problem.roughly() : problem;
    std::vector field(finalists.begin(), finalists.end());
    if (sampled) {
        auto runners = close_finalists(problem, sample, finalists);
        if (simpler) runners.insert(runners.begin() + 1, *simpler);
        if (simpler && runners.size() > 3) runners.resize(3);
        field = race(course, runners, options);
    }
    // A close second may overtake, and only at the end may it show that a component collapses.
    EmResult best = converge(course, field[0].mixture, options, progress);
    for (const EmResult& next : std::span(field).subspan(1)) {
        if (!next.beats(best, sampled ? 0 : -3e-4 * problem.data.total())) break;
        try {
            best = std::min(best, converge(course, next.mixture, options, progress), is_better);
        } catch (const Error&) {
            break;  // the leader stands
        }
    }
    if (course.arithmetic == problem.arithmetic) return best;
    return converge(problem, best.mixture, options, progress, best.converged);
}

}  // namespace latent::gmm
