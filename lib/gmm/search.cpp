#include "gmm/search.hpp"

#include <set>

#include "gmm/growth.hpp"
#include "gmm/merging.hpp"

namespace latent::gmm {
namespace {

/// Moves that are tried at once. It is not the number of threads, which must not change the result.
constexpr Index round_size = 4;

/// A start for `design` from a mixture of another model or size.
Mixture adapted(const Sample& sample, const Mixture& mixture, const Design& design, Random random) {
    const Index lacking = design.components - mixture.components();
    const Mixture resized =
        lacking > 0 ? grown(sample, mixture, lacking, random) : shrunk(sample, mixture, -lacking);
    return resized.as(design.model);
}

/// The spikes, or else a component at random; but no class, and never all.
std::vector<Index> choose_unwanted(const Optimum& leader, Index classes, Random& random) {
    const Index components = leader.mixture.components();
    std::set<Index> unwanted(std::ranges::lower_bound(leader.spikes, classes), leader.spikes.end());
    if (unwanted.empty() || random.uniform() < 0.3)
        unwanted.insert(classes + random.below(components - classes));
    if (std::ssize(unwanted) == components) unwanted.erase(0);
    return {unwanted.begin(), unwanted.end()};
}

class Explorer {
public:
    Explorer(const Sample& sample, const Design& design, const Effort& effort,
             const SearchOptions& options, Progress& progress)
        : sample_(sample),
          design_(design),
          effort_(effort),
          options_(options),
          progress_(progress) {}

    void run_starts(std::span<const Mixture> hints) {
        // A start takes a dozen passes, and together they get a fifth of the effort.
        const Index starts = design_.components == 1
                                 ? 1
                                 : options_.restarts.value_or(
                                       std::clamp<Index>(std::lround(effort_.passes / 60), 2, 40));
        auto heats = attempt(starts + std::ssize(hints), [&](Index number) {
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
        keep(attempt(std::ssize(heats), [&](Index i) { return run(heats[i].mixture, 1e-5, 200); }));
        if (best_.empty()) throw Error("every start failed: {}", failure_);
        progress_.detail(fmt::format("best of {} on {}: log-likelihood {:.6f}",
                                     counted(starts, "start"), counted(sample_.size(), "row"),
                                     best_[0].log_likelihood));
    }

    void run_moves() {
        if (design_.components == 1) return;
        // Where every start ends in one optimum or far below it, there is little to look for.
        const bool rugged = best_.size() > 1 && !best_[0].beats(best_[1], 0.05 * total_);
        const Index long_patience = 80 + 2 * design_.components;
        Index patience = rugged || (sample_.fraction == 1 && effort_.cost < 1e7)
                             ? long_patience
                             : 4 + design_.components;
        Index last_gain = 0;
        // Gains that no sampling error explains show that clusters are still being found.
        double allowance = effort_.passes;
        const auto beyond_chance = 2 * static_cast<double>(best_[0].mixture.free_parameters()) /
                                   static_cast<double>(design_.components);
        for (Index tried = 0; options_.moves ? tried < *options_.moves
                                             : tried < last_gain + patience &&
                                                   static_cast<double>(passes_) < allowance;) {
            const Optimum leader = best_[0];
            const Index count =
                std::min(round_size, options_.moves.value_or(tried + round_size) - tried);
            keep(attempt(count, [&](Index i) { return move(leader, tried + i); }));
            tried += count;
            if (best_[0].beats(leader,
                               total_ * beyond_chance / static_cast<double>(sample_.size())))
                allowance =
                    std::clamp(static_cast<double>(passes_) + 200, allowance, 3 * effort_.passes);
            if (best_[0].beats(leader, 1e-4 * total_)) {
                last_gain = tried;
                patience = long_patience;
                progress_.detail(
                    fmt::format("move {}: log-likelihood {:.6f}", tried, best_[0].log_likelihood));
            }
            progress_.advance(
                options_.moves ? static_cast<double>(tried) / static_cast<double>(*options_.moves)
                               : std::min(static_cast<double>(passes_) / allowance, 1.0),
                "moving components");
        }
    }

    /// Adds to the best so far, of which equal ones count once.
    void keep(const std::vector<Optimum>& found, Index most = 4) {
        best_.insert(best_.end(), found.begin(), found.end());
        std::ranges::stable_sort(best_, is_better);
        const auto twins = std::ranges::unique(
            best_, [&](const Optimum& a, const Optimum& b) { return !a.beats(b, 2e-5 * total_); });
        best_.resize(std::min(most, twins.begin() - best_.begin()));
    }

    const std::vector<Optimum>& best() const { return best_; }

private:
    Optimum run(Mixture start, double tolerance, Index iterations,
                const Optimum* rival = nullptr) const {
        return climb(
            sample_.problem, std::move(start),
            {options_.at_least(tolerance), std::min(iterations, options_.max_iterations), rival});
    }

    /// Either adds components, lets them settle and merges as many; or puts one somewhere else.
    Optimum move(const Optimum& leader, Index number) const {
        Random random(options_.seed, "move" + name_of(design_.model), number, design_.components);
        const Index classes = sample_.problem.classes;
        Index passes = 4;  // what the scoring and regrouping are worth
        Mixture start;
        if (design_.components > classes &&
            random.uniform() < (leader.spikes.empty() ? 0.5 : 0.8)) {
            const auto unwanted = choose_unwanted(leader, classes, random);
            start = grown(sample_, without(leader.mixture, unwanted), std::ssize(unwanted), random);
        } else {
            const Index count = 1 + random.below(divide_up(design_.components, 3));
            const Optimum larger = run(grown(sample_, leader.mixture, count, random), 2e-3, 5);
            start = shrunk(sample_, larger.mixture, count);
            passes += larger.passes + 6;
        }
        Optimum result = run(start, 1e-5, 200, &leader);
        result.passes += passes;
        return result;
    }

    /// The results of those that do not fail.
    std::vector<Optimum> attempt(Index count, Callback<Optimum(Index)> work) {
        std::vector<std::optional<Optimum>> results(count);
        Strings failures(count);
        run_tasks(count, effort_.cost, [&](Index i) {
            try {
                results[i] = work(i);
            } catch (const Error& error) {
                failures[i] = error.what();
            }
        });
        std::vector<Optimum> found;
        for (Index i = 0; i < count; ++i) {
            passes_ += results[i] ? results[i].value().passes : 10;
            if (auto& result = results[i]) found.push_back(std::move(*result));
            if (!failures[i].empty()) failure_ = failures[i];
        }
        return found;
    }

    const Sample& sample_;
    const Design& design_;
    const Effort& effort_;
    const SearchOptions& options_;
    Progress& progress_;
    double total_ = sample_.problem.data.total();
    Index passes_ = 0;
    std::vector<Optimum> best_;
    std::string failure_;
};

}  // namespace

std::vector<Optimum> explore(const Sample& sample, const Design& design, const Effort& effort,
                             const SearchOptions& options, std::span<const Mixture> hints,
                             Progress& progress) {
    Explorer explorer(sample, design, effort, options, progress);
    explorer.run_starts(hints);
    const auto unmoved = explorer.best();  // more unlike each other than what moves lead to
    explorer.run_moves();
    explorer.keep(unmoved, 8);
    return explorer.best();
}

}  // namespace latent::gmm
