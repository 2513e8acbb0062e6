#include "gmm/search/search.hpp"

#include <set>

#include "checkpoint/tasks.hpp"
#include "gmm/search/merge.hpp"
#include "gmm/search/split_birth.hpp"

namespace latent::gmm {
namespace {

/// Moves that are tried at once. It is not the number of threads, which must not change the result.
constexpr Index round_size = 4;

/// A start for `design` from a mixture of another model or size.
Mixture adapted(const Sample& sample, const Mixture& mixture, const ModelSpec& design,
                Random random) {
    const Index lacking = design.components - mixture.components();
    const Mixture resized =
        lacking > 0 ? grown(sample, mixture, lacking, random) : shrunk(sample, mixture, -lacking);
    return resized.as(design.model);
}

/// The spikes, or else a component at random; but no class, and never all.
std::vector<Index> choose_unwanted(const EmResult& leader, Index classes, Random& random) {
    const Index components = leader.mixture.components();
    std::set<Index> unwanted(std::ranges::lower_bound(leader.spikes, classes), leader.spikes.end());
    if (unwanted.empty() || random.uniform() < 0.3)
        unwanted.insert(classes + random.below(components - classes));
    if (std::ssize(unwanted) == components) unwanted.erase(0);
    return {unwanted.begin(), unwanted.end()};
}

class Explorer {
public:
    Explorer(const Sample& sample, const ModelSpec& design, const SearchBudget& effort,
             const SearchOptions& options, Progress& progress)
        : sample_(sample),
          design_(design),
          effort_(effort),
          options_(options),
          progress_(progress) {}

    void run_starts(std::span<const Mixture> hints) {
        // A start takes a dozen passes, and together they get a twelfth of the effort.
        const Index starts = design_.components == 1
                                 ? 1
                                 : options_.restarts.value_or(
                                       std::clamp<Index>(std::lround(effort_.passes / 150), 2, 40));
        auto heats = try_all(starts + std::ssize(hints), [&](Index number) {
            const Random random(options_.seed, "start" + name_of(design_.model), number,
                                design_.components);
            return run(number < starts
                           ? make_start(sample_, design_.model, design_.components, options_.init,
                                        options_.first_start + number, random)
                           : adapted(sample_, hints[number - starts], design_, random),
                       2e-3, 8);
        });
        keep(heats, divide_up(std::ssize(heats), 4) + (heats.size() > 2 ? 1 : 0));
        heats = std::exchange(best_, {});
        keep(try_all(std::ssize(heats), [&](Index i) { return run(heats[i].mixture, 1e-5, 200); }));
        if (best_.empty()) throw Error("every start failed: {}", failure_);
        progress_.detail(fmt::format("best of {} on {}: log-likelihood {:.6f}",
                                     counted(starts, "start"), counted(sample_.size(), "row"),
                                     best_[0].log_likelihood));
    }

    void run_moves() {
        if (design_.components == 1) return;
        // Where every start ends in one optimum or far below it, there is little to look for,
        // unless a move shows otherwise or looking costs next to nothing. Nor do optima count that
        // may differ by the accidents of the sample.
        bool rugged =
            (best_.size() > 1 && !best_[0].beats(best_[1], 0.05 * total_) && chance_ < 0.2) ||
            (sample_.fraction == 1 && effort_.cost < 1e7);
        const double brief =
            std::min(effort_.passes, static_cast<double>(passes_) + 100 + effort_.passes / 30);
        Index tried = 0;
        Index last_gain = 0;
        CheckpointScope scope("moves");
        scope.restore(tried, last_gain, rugged, passes_, best_);
        for (;; scope.save(tried, last_gain, rugged, passes_, best_)) {
            const Index patience = rugged ? 80 + 2 * design_.components : 4 + design_.components;
            const double done =
                options_.moves
                    ? static_cast<double>(tried + 1) / static_cast<double>(*options_.moves + 1)
                    : static_cast<double>(passes_) / (rugged ? effort_.passes : brief);
            if (done >= 1 || (!options_.moves && tried >= last_gain + patience)) return;
            progress_.advance(done, "moving components");
            const EmResult leader = best_[0];
            const Index count =
                std::min(round_size, options_.moves.value_or(tried + round_size) - tried);
            keep(try_all(count, [&](Index i) {
                // Once the leader has resisted for a while, half of the moves start from the
                // others.
                const bool other = i % 2 == 1 && tried >= last_gain + 2 * round_size;
                return move(best_[other ? (tried / round_size + i) % best_.size() : 0], leader,
                            tried + i);
            }));
            tried += count;
            if (!best_[0].beats(leader, std::max(1e-4, chance_ / 20) * total_)) continue;
            last_gain = tried;
            rugged = true;
            progress_.detail(
                fmt::format("move {}: log-likelihood {:.6f}", tried, best_[0].log_likelihood));
        }
    }

    /// Adds to the best so far, of which equal ones count once.
    void keep(const std::vector<EmResult>& found, Index most = 4) {
        best_.insert(best_.end(), found.begin(), found.end());
        std::ranges::stable_sort(best_, is_better);
        const auto twins = std::unique(
            best_.begin(), best_.end(),
            [&](const EmResult& a, const EmResult& b) { return !a.beats(b, 2e-5 * total_); });
        best_.resize(std::min(most, twins - best_.begin()));
    }

    const std::vector<EmResult>& best() const { return best_; }

private:
    EmResult run(Mixture start, double tolerance, Index iterations,
                 const EmResult* rival = nullptr) const {
        EmResult fit = climb(sample_.problem, std::move(start),
                             {options_.at_least(std::max(tolerance, chance_ / 300)),
                              std::min(iterations, options_.max_iterations), rival});
        fit.optimism = sample_.optimism(fit);
        return fit;
    }

    /// Either adds components, lets them settle and merges as many; or puts one somewhere else.
    EmResult move(const EmResult& from, const EmResult& leader, Index number) const {
        Random random(options_.seed, "move" + name_of(design_.model), number, design_.components);
        const Index classes = sample_.problem.classes;
        Index passes = 4;  // what the scoring and regrouping are worth
        Mixture start;
        if (design_.components > classes && random.uniform() < (from.spikes.empty() ? 0.5 : 0.8)) {
            const auto unwanted = choose_unwanted(from, classes, random);
            start = grown(sample_, without(from.mixture, unwanted), std::ssize(unwanted), random);
        } else {
            const Index count = 1 + random.below(divide_up(design_.components, 3));
            const EmResult larger = run(grown(sample_, from.mixture, count, random), 2e-3, 5);
            start = shrunk(sample_, larger.mixture, count);
            passes += larger.passes + 6;
        }
        EmResult result = run(start, 1e-5, 200, &leader);
        result.passes += passes;
        return result;
    }

    /// The results of those that do not fail.
    std::vector<EmResult> try_all(Index count, Callback<EmResult(Index)> work) {
        const auto runner = effort_.cost < least_shared_cost ? Runner::thread : Runner::rank;
        std::vector<EmResult> found;
        for (Attempt& each : run_tasks("attempts", count, runner,
                                       [&](Index i) { return attempt([&] { return work(i); }); })) {
            passes_ += each.fit ? each.fit->passes : 10;
            if (each.fit) found.push_back(std::move(*each.fit));
            if (!each.failure.empty()) failure_ = each.failure;
        }
        return found;
    }

    const Sample& sample_;
    const ModelSpec& design_;
    const SearchBudget& effort_;
    const SearchOptions& options_;
    Progress& progress_;
    double total_ = sample_.problem.data.total();
    double chance_ = sample_.chance_gain(design_);
    Index passes_ = 0;
    std::vector<EmResult> best_;
    std::string failure_;
};

}  // namespace

std::vector<EmResult> explore(const Sample& sample, const ModelSpec& design,
                              const SearchBudget& effort, const SearchOptions& options,
                              std::span<const Mixture> hints, Progress& progress) {
    return checkpointed("search", [&] {
        Explorer explorer(sample, design, effort, options, progress);
        explorer.run_starts(hints);
        const auto unmoved = explorer.best();  // more unlike each other than what moves lead to
        explorer.run_moves();
        explorer.keep(unmoved, 8);
        return explorer.best();
    });
}

}  // namespace latent::gmm
