#include "gmm/search/search.hpp"

#include "checkpoint/tasks.hpp"
#include "gmm/em/e_step.hpp"

namespace latent::gmm {
namespace {

/// Moves that are tried at once. It is not the number of threads, which must not change the result.
constexpr Index round_size = 4;
constexpr Index min_passes_per_move = 12;
constexpr Index kept_optima = 4;
constexpr double short_em_tolerance = 2e-3;
constexpr Index short_em_iterations = 8;
constexpr double long_em_tolerance = 1e-5;
constexpr Index long_em_iterations = 200;
constexpr double budget_per_start = 150;  // passes; a start takes 12, so starts get a twelfth
constexpr Index min_starts = 2;
constexpr Index max_starts = 40;
constexpr double cheap_iteration = 1e7;   // operations; below it a thorough search is always made
constexpr Index starts_per_survivor = 4;  // of short EM

// A brief search gets these passes for moves and a share of the budget.
constexpr double brief_move_passes = 100;
constexpr double brief_share = 1.0 / 30;
// Moves without a gain that end a search, beside one for each component, or in a thorough one two.
constexpr Index brief_patience = 4;
constexpr Index thorough_patience = 80;
/// On a subsample, a search also ends once so many moves, and one for each component, have returned
/// to the best optimum.
constexpr Index max_repeated_optima = 8;
constexpr double removal_probability = 0.5;  // of a move; the others add components, and merge
constexpr Index iterations_before_merging = 5;

// Gains below these shares of the sampling noise, or of the overfit with a prior, are not pursued.
constexpr double move_noise_share = 1.0 / 20;
constexpr double em_noise_share = 1.0 / 300;
constexpr double em_overfit_share = 1.0 / 30;

// Differences in log-likelihood per row.
constexpr double same_optimum = 2e-5;
constexpr double min_improvement = 1e-4;
constexpr double close_optimum = 0.05;
constexpr double max_sampling_noise = 0.2;  // above it, close optima are no sign of multimodality

/// A start for `spec` from a mixture of another model or size.
Mixture adapted(const Subsample& sample, const Mixture& mixture, const ModelSpec& spec,
                Random random) {
    const Index extra = spec.components - mixture.components();
    const Mixture resized = extra > 0 ? add_components(sample, mixture, extra, random)
                                      : merge_components(sample, mixture, -extra);
    return resized.as(spec.model);
}

struct MoveHistory {
    void serialize(auto& archive) { archive(thorough, tried, since_gain, repeated_optima); }

    bool thorough;
    Index tried = 0;
    Index since_gain = 0;
    Index repeated_optima = 0;  ///< moves since the last gain that ended in the best optimum
};

class LocalSearch {
public:
    LocalSearch(const Subsample& sample, const ModelSpec& spec, const SearchBudget& budget,
                const SearchOptions& options, Progress& progress)
        : sample_(sample), spec_(spec), budget_(budget), options_(options), progress_(progress) {}

    std::vector<EmResult> run(std::span<const Mixture> warm_starts) {
        run_starts(warm_starts);
        if (spec_.components > 1) run_moves();
        return best_;
    }

private:
    void run_starts(std::span<const Mixture> warm_starts) {
        const auto affordable = std::clamp<Index>(std::lround(budget_.passes / budget_per_start),
                                                  warm_starts.empty() ? min_starts : 0, max_starts);
        const Index starts = spec_.components == 1 ? 1 : options_.restarts.value_or(affordable);
        const auto short_runs = try_all(starts + std::ssize(warm_starts), [&](Index number) {
            const Random random(options_.seed, "start" + name_of(spec_.model), number,
                                spec_.components);
            Mixture start = number < starts
                                ? make_start(sample_, spec_, options_.init,
                                             options_.first_start + number, random)
                                : adapted(sample_, warm_starts[number - starts], spec_, random);
            return fit_from(std::move(start), short_em_tolerance, short_em_iterations);
        });
        keep_best(short_runs, divide_up(std::ssize(short_runs), starts_per_survivor) +
                                  (short_runs.size() > 2 ? 1 : 0));
        const auto survivors = std::exchange(best_, {});
        keep_best(try_all(std::ssize(survivors), [&](Index i) {
            return fit_from(survivors[i].mixture, long_em_tolerance, long_em_iterations);
        }));
        if (best_.empty()) throw NumericalError("every start failed: {}", failure_);
        progress_.detail(fmt::format("best of {} on {}: log-likelihood {:.6f}",
                                     counted(starts, "start"), counted(sample_.size(), "row"),
                                     best_[0].log_likelihood));
    }

    void run_moves() {
        // Brief, unless the starts found close optima, iterations are cheap, or a move succeeds.
        MoveHistory moves{.thorough = (best_.size() > 1 &&
                                       !best_[0].beats(best_[1], close_optimum * total_weight_) &&
                                       sampling_noise_ < max_sampling_noise) ||
                                      (sample_.fraction == 1 && budget_.cost < cheap_iteration)};
        const double brief_passes =
            std::min(budget_.passes, static_cast<double>(passes_) + brief_move_passes +
                                         brief_share * budget_.passes);
        CheckpointScope scope("moves");
        scope.restore(moves, passes_, best_);
        for (;; scope.save(moves, passes_, best_)) {
            const double done = options_.moves
                                    ? static_cast<double>(moves.tried + 1) /
                                          static_cast<double>(*options_.moves + 1)
                                    : static_cast<double>(passes_) /
                                          (moves.thorough ? budget_.passes : brief_passes);
            if (done >= 1 || (!options_.moves && is_exhausted(moves))) return;
            progress_.advance(done, "moving components");
            run_round(moves);
        }
    }

    /// Whether another round of moves would exceed the budget, or is unlikely to gain.
    bool is_exhausted(const MoveHistory& moves) const {
        const Index patience = moves.thorough ? thorough_patience + 2 * spec_.components
                                              : brief_patience + spec_.components;
        return static_cast<double>(passes_ + round_size * min_passes_per_move) > budget_.passes ||
               moves.since_gain >= patience ||
               (sample_.fraction < 1 &&
                moves.repeated_optima >= max_repeated_optima + spec_.components);
    }

    void run_round(MoveHistory& moves) {
        const EmResult incumbent = best_[0];
        const Index first = moves.tried;
        const Index count =
            std::min(round_size, options_.moves.value_or(first + round_size) - first);
        const auto found = try_all(count, [&](Index i) {
            // After two rounds without a gain, half of the moves start from the other optima.
            const bool other = i % 2 == 1 && moves.since_gain >= 2 * round_size;
            const Index from = other ? (first / round_size + i) % std::ssize(best_) : 0;
            return try_move(best_[from], incumbent, first + i);
        });
        keep_best(found);
        const double margin =
            std::max(min_improvement, move_noise_share * sampling_noise_) * total_weight_;
        moves.tried += count;
        moves.since_gain += count;
        for (const EmResult& fit : found)
            moves.repeated_optima += incumbent.beats(fit, margin) ? 0 : 1;
        if (!best_[0].beats(incumbent, margin)) return;
        moves = {.thorough = true, .tried = moves.tried};
        progress_.detail(
            fmt::format("move {}: log-likelihood {:.6f}", moves.tried, best_[0].log_likelihood));
    }

    /// Adds to the best optima so far, and drops duplicates.
    void keep_best(const std::vector<EmResult>& found, Index count = kept_optima) {
        best_.insert(best_.end(), found.begin(), found.end());
        std::ranges::stable_sort(best_, is_better);
        const auto end = std::unique(best_.begin(), best_.end(), [&](const auto& a, const auto& b) {
            return !a.beats(b, same_optimum * total_weight_);
        });
        best_.resize(std::min(count, end - best_.begin()));
    }

    EmResult fit_from(Mixture start, double tolerance, Index iterations,
                      const EmResult* incumbent = nullptr) const {
        tolerance = std::max(tolerance, em_noise_share * sampling_noise_);
        if (sample_.problem.prior)
            tolerance = std::max(tolerance, em_overfit_share * sample_.problem.overfit(start));
        EmResult fit = run_em(sample_.problem, std::move(start),
                              options_.limited_to({tolerance, iterations, incumbent}));
        if (const auto& validation = sample_.validation_sample)
            fit.generalisation_gap =
                fit.log_likelihood - log_likelihood(*validation, fit.mixture, fit.arithmetic);
        return fit;
    }

    /// Either removes a component and adds one elsewhere; or adds some, runs short EM, and
    /// merges as many. The constants added to `passes` are the cost of the moves themselves.
    EmResult try_move(const EmResult& from, const EmResult& incumbent, Index number) const {
        Random random(options_.seed, "move" + name_of(spec_.model), number, spec_.components);
        const Index classes = sample_.problem.classes;
        Index passes = 4;
        Mixture start;
        if (spec_.components > classes && random.uniform() < removal_probability) {
            const Index removed = classes + random.below(spec_.components - classes);
            start =
                add_components(sample_, remove_components(from.mixture, {&removed, 1}), 1, random);
        } else {
            const Index count = 1 + random.below(divide_up(spec_.components, 3));
            const EmResult larger = fit_from(add_components(sample_, from.mixture, count, random),
                                             short_em_tolerance, iterations_before_merging);
            start = merge_components(sample_, larger.mixture, count);
            passes += larger.passes + 6;
        }
        EmResult result = fit_from(start, long_em_tolerance, long_em_iterations, &incumbent);
        result.passes += passes;
        return result;
    }

    /// The results of the tasks that do not fail.
    std::vector<EmResult> try_all(Index count, Callback<EmResult(Index)> work) {
        constexpr Index passes_per_failure = 10;
        const auto runner =
            is_worth_dividing(budget_.cost, sample_.size()) ? Runner::rank : Runner::thread;
        const auto task = [&](Index i) { return attempt([&] { return work(i); }); };
        std::vector<EmResult> found;
        for (Attempt& each : run_tasks("attempts", count, runner, task)) {
            passes_ += each.fit ? each.fit->passes : passes_per_failure;
            if (each.fit) found.push_back(std::move(*each.fit));
            if (!each.failure.empty()) failure_ = each.failure;
        }
        return found;
    }

    const Subsample& sample_;
    const ModelSpec& spec_;
    const SearchBudget& budget_;
    const SearchOptions& options_;
    Progress& progress_;
    double total_weight_ = sample_.problem.data.total_weight();
    double sampling_noise_ = sample_.expected_gap(spec_);
    Index passes_ = 0;
    std::vector<EmResult> best_;
    std::string failure_;
};

}  // namespace

std::vector<EmResult> search_optima(const Subsample& sample, const ModelSpec& spec,
                                    const SearchBudget& budget, const SearchOptions& options,
                                    std::span<const Mixture> warm_starts, Progress& progress) {
    return checkpointed("search", [&] {
        return LocalSearch(sample, spec, budget, options, progress).run(warm_starts);
    });
}

}  // namespace latent::gmm
