#include "gmm/search/solve.hpp"

#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "gmm/search/finish.hpp"

namespace latent::gmm {
namespace {

/// Where matrices leave few passes to search with, a fifth of the effort goes further without them.
/// Variances alone also need fewer rows, and so are less misled by small clusters in a sample.
Mixture scout(const Sample& sample, Index components, SearchBudget& effort,
              const SearchOptions& options) {
    const ModelSpec design{Covariance::diag, components};
    SearchBudget own(sample.problem.data, design);
    own.passes = std::min(effort.passes * effort.cost / own.cost / 5, 600.0);
    effort.passes -= own.passes * own.cost / effort.cost;
    Progress silent;
    return explore(sample, design, own, options, {}, silent)[0].mixture;
}

/// With a tolerance of 0, EM is nothing but EM.
EmResult run_plainly(const Problem& problem, const Sample& sample, const ModelSpec& design,
                     const SearchOptions& options, Progress& progress) {
    std::optional<EmResult> best;
    Phases phases(progress);
    for (Index number = 0; number < options.restarts.value_or(1); ++number) {
        const Mixture start = make_start(sample, design.model, design.components, options.init,
                                         number, Random(options.seed, "start", number));
        EmResult fit = converge(problem, start, options,
                                phases.next_of(options.restarts.value_or(1) - number));
        if (!best || fit.beats(*best)) best = std::move(fit);
    }
    return best.value();
}

}  // namespace

Sample sample_for(const Problem& problem, const ModelSpec& design, Index size,
                  const SearchOptions& options, std::span<const Index> distinct) {
    const auto plain = [&] {
        return plain_sample(problem, size, distinct, Random(options.seed, "sample"));
    };
    if (size == problem.data.rows->rows() || design.components == 1) return plain();
    const Attempt pilot = checkpointed("pilot", [&] {
        return attempt([&] {
            const Sample sample = plain();
            return climb(sample.problem,
                         make_start(sample, design.model, design.components,
                                    Init::k_means_plus_plus, 0, Random(options.seed, "pilot")),
                         {1e-2, 4});
        });
    });
    if (!pilot.fit) return plain();  // that says nothing about other starts
    return guided_sample(problem, size, distinct, pilot.fit->mixture,
                         Random(options.seed, "guided sample"));
}

EmResult solve(const Problem& problem, const ModelSpec& design, SearchBudget effort,
               const SearchOptions& options, std::span<const Index> distinct,
               std::vector<Mixture> hints, Progress& progress) {
    const Sample sample = sample_for(problem, design, effort.rows, options, distinct);
    if (options.tolerance == 0) return run_plainly(problem, sample, design, options, progress);
    std::optional<Mixture> simpler;
    if (has_matrices(design.model) && design.components > 1 && !options.restarts &&
        (effort.passes < 1500 || sample.chance_gain(design) > 0.02)) {
        simpler = scout(sample, design.components, effort, options).as(design.model);
        hints.push_back(*simpler);
    }
    Phases phases(progress);
    const auto finalists = explore(sample, design, effort, options, hints, phases.next(0.6));
    return finish(problem, sample, finalists, simpler, options, phases.next(1));
}

}  // namespace latent::gmm
