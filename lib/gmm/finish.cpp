#include "gmm/finish.hpp"

namespace latent::gmm {
namespace {

/// The standard error, due to the sampling, of the difference in log-likelihood between two fits.
double error_of_difference(const Sample& sample, const Optimum& a, const Optimum& b) {
    const auto first = sample.score(a.mixture).log_likelihoods;
    const auto second = sample.score(b.mixture).log_likelihoods;
    double squares = 0;
    for (Index i = 0; i < sample.size(); ++i)
        squares += std::pow(sample.weights[i] * (first[i] - second[i]), 2);
    return std::sqrt(squares * (1 - sample.fraction));
}

/// The finalists that the sample cannot tell from the first take a step on all rows, and the best
/// two some more.
std::vector<Optimum> race(const Problem& problem, const Sample& sample,
                          std::span<const Optimum> finalists, const SearchOptions& options) {
    std::vector<Optimum> field{finalists[0]};
    for (const Optimum& next : finalists.subspan(1)) {
        const double error = error_of_difference(sample, finalists[0], next);
        const bool same = error < 0.1 * problem.data.total() / std::sqrt(sample.size());
        if (!same && !finalists[0].beats(next, 2 * error)) field.push_back(next);
    }
    for (const Index iterations : {2, 30}) {
        if (field.size() == 1) break;
        Climb plan{options.at_least(1e-4), std::min(iterations, options.max_iterations)};
        for (Optimum& runner : field) {
            runner = climb(problem, runner.mixture, plan);
            plan.rival = field.data();
        }
        std::ranges::stable_sort(field, is_better);
        field.resize(2);
    }
    return field;
}

}  // namespace

Optimum converge(const Problem& problem, const Mixture& start, const SearchOptions& options,
                 Progress& progress, bool polish) {
    const bool lenient = !options.tolerance && problem.data.rows->rows() >= large_table;
    return climb(problem, start,
                 {options.at_least(), options.max_iterations, nullptr, polish, lenient ? 1e-6 : 0,
                  [&](double fraction, Index iteration) {
                      progress.advance(fraction, fmt::format("iteration {}", iteration));
                  }});
}

Optimum finish(const Problem& problem, const Sample& sample, std::span<const Optimum> finalists,
               const SearchOptions& options, Progress& progress) {
    const bool sampled = sample.fraction < 1;
    const Problem course = sampled ? problem.roughly() : problem;
    const auto field = sampled ? race(course, sample, finalists, options)
                               : std::vector(finalists.begin(), finalists.end());
    // A close second may overtake, and only at the end may it show that a component collapses.
    Optimum best = converge(course, field[0].mixture, options, progress);
    for (const Optimum& next : std::span(field).subspan(1)) {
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
