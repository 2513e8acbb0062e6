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
Mixture race(const Problem& problem, const Sample& sample, std::span<const Optimum> finalists,
             const SearchOptions& options) {
    std::vector<Optimum> field{finalists[0]};
    for (const Optimum& next : finalists.subspan(1)) {
        const double error = error_of_difference(sample, finalists[0], next);
        const bool same = error < 0.1 * problem.data.total() / std::sqrt(sample.size());
        if (!same && !finalists[0].beats(next, 2 * error)) field.push_back(next);
    }
    for (const Index iterations : {2, 30}) {
        if (field.size() == 1) break;
        Climb plan{std::max(options.tolerance, 1e-4), std::min(iterations, options.max_iterations)};
        for (Optimum& runner : field) {
            runner = climb(problem, runner.mixture, plan);
            plan.rival = field.data();
        }
        std::ranges::stable_sort(field, is_better);
        field.resize(2);
    }
    return field[0].mixture;
}

}  // namespace

Optimum converge(const Problem& problem, const Mixture& start, const SearchOptions& options,
                 Progress& progress, bool polish) {
    return climb(problem, start,
                 {options.tolerance, options.max_iterations, nullptr, polish,
                  [&](double fraction, Index iteration) {
                      progress.advance(fraction, fmt::format("iteration {}", iteration));
                  }});
}

Optimum finish(const Problem& problem, const Sample& sample, std::span<const Optimum> finalists,
               const SearchOptions& options, Progress& progress) {
    if (sample.fraction == 1) {
        // A close second may overtake, and only at the end may it show that a component collapses.
        Optimum best = converge(problem, finalists[0].mixture, options, progress);
        for (const Optimum& next : finalists.subspan(1)) {
            if (!next.beats(best, -3e-4 * problem.data.total())) break;
            Optimum other = converge(problem, next.mixture, options, progress);
            if (other.beats(best)) best = std::move(other);
        }
        return best;
    }
    const Problem rough = problem.roughly();
    const Optimum best =
        converge(rough, race(rough, sample, finalists, options), options, progress);
    progress.detail(fmt::format("on all rows: log-likelihood {:.6f}", best.log_likelihood));
    if (best.arithmetic == problem.arithmetic) return best;
    return converge(problem, best.mixture, options, progress, best.converged);
}

}  // namespace latent::gmm
