#include "gmm/search/model_selection.hpp"

#include <mutex>
#include <set>

#include "base/phases.hpp"
#include "checkpoint/tasks.hpp"
#include "gmm/search/finish.hpp"
#include "gmm/search/solve.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

class Sweep {
public:
    Sweep(const Problem& problem, const Choices& choices, const SearchOptions& options,
          std::span<const Index> distinct, Progress& progress)
        : problem_(problem),
          choices_(choices),
          options_(options),
          distinct_(distinct),
          phases_(progress) {}

    Selection run() {
        add(choices_.components, choices_.models);
        if (candidates_.size() > 1 && options_.tolerance != 0) {
            screen(0);
            while (extend()) {
            }
        }
        for (auto next = contenders(); !next.empty(); next = contenders()) {
            search(next);
            if (const auto near = neighbours_of_leader(); !near.empty())
                compare(near, shared_sample());
        }
        Selection result{candidates_, ranking()[0]};
        const Candidate& winner = result.candidates[result.winner];
        if (!winner.fit) throw Error("{}", winner.failure);
        for (Candidate& each : result.candidates) {
            each.degenerate = !each.fit || !each.fit->spikes.empty() ||
                              (&each != &winner && (each.fit->components_at_floor > 0 ||
                                                    value(*each.fit) < value(*winner.fit)));
        }
        return result;
    }

private:
    void add(std::span<const Index> sizes, std::span<const Covariance> models) {
        for (const Index components : sizes) {
            std::set<Covariance> seen;
            for (const Covariance model : models) {
                if (seen.insert(simplest_alike(model, components, std::ssize(problem_.columns)))
                        .second)
                    candidates_.push_back({{model, components}});
            }
        }
    }

    double value(const EmResult& fit) const { return measure(choices_.criterion, fit, rows_); }

    std::pair<int, double> standing(const Candidate& candidate) const {
        if (!candidate.fit) return {2, 0};
        return {candidate.fit->spikes.empty() ? 0 : 1,
                value(*candidate.fit) + 2 * (candidate.fit->windfall + candidate.fit->overfit)};
    }

    std::vector<Index> ranking() const {
        auto order = first_indices(std::ssize(candidates_));
        std::ranges::stable_sort(order, {}, [&](Index i) { return standing(candidates_[i]); });
        return order;
    }

    /// Gives each of those candidates the fit that `work` finds in `data`, or the reason why it
    /// found none. Rows that are streamed or divided serve one candidate at a time.
    void improve(std::span<const Index> which, const Observations& data, std::string_view status,
                 Callback<EmResult(const Candidate&, Progress&)> work) {
        const Index count = std::ssize(which);
        const auto candidate_of = [&](Index task) -> Candidate& {
            return candidates_[which[count - 1 - task]];  // the largest first
        };
        double cost = 0;
        for (const Index i : which)
            cost = std::max(cost, SearchBudget(problem_.data, candidates_[i].design).cost);
        const bool at_hand = data.rows->is_resident() && !data.rows->is_divided();
        const auto runner = at_hand && cost < least_shared_cost ? Runner::thread : Runner::everyone;

        std::mutex mutex;
        double done = 0;
        const auto own_count = static_cast<double>(
            runner == Runner::thread ? divide_up(count, ranks::count()) : count);
        Progress silent;
        // How many rounds there will be is not known, unless there is one candidate.
        Progress& round = phases_.next(candidates_.size() == 1 ? 1 : 0.3);
        auto attempts = run_tasks("candidates", count, runner, [&](Index task) {
            Attempt result = attempt([&] {
                if (candidate_of(task).design.components > std::ssize(distinct_))
                    throw Error("there are only {}",
                                counted(std::ssize(distinct_), "distinct row"));
                return work(candidate_of(task), count == 1 ? round : silent);
            });
            const std::scoped_lock lock(mutex);
            round.advance(++done / own_count, status);
            return result;
        });

        for (Index task = 0; task < count; ++task) {
            Candidate& candidate = candidate_of(task);
            if (candidate.fit) candidate.fit->converged = false;  // it was only screened
            if (attempts[task].fit) candidate.fit = std::move(attempts[task].fit);
            candidate.failure = attempts[task].failure;
        }
    }

    /// Fits that may be good starts: the leaders with as many components, the same model with the
    /// next fewer and more, and the candidate's own.
    std::vector<Mixture> hints_for(const Candidate& candidate) const {
        const ModelSpec& design = candidate.design;
        std::vector<Mixture> hints;
        const Candidate* fewer = nullptr;
        const Candidate* more = nullptr;
        for (const Index i : ranking()) {
            const Candidate& other = candidates_[i];
            const Index size = other.design.components;
            if (!other.fit) break;
            if (other.design.model != design.model) {
                if (size == design.components && hints.size() < 2)
                    hints.push_back(other.fit->mixture);
            } else if (size < design.components) {
                if (!fewer || size > fewer->design.components) fewer = &other;
            } else if (size > design.components) {
                if (!more || size < more->design.components) more = &other;
            }
        }
        for (const Candidate* other : {fewer, more, &candidate}) {
            if (other && other->fit) hints.push_back(other->fit->mixture);
        }
        return hints;
    }

    Sample shared_sample() const {
        const bool matrices = std::ranges::any_of(choices_.models, has_matrices);
        const Index most = std::min(candidates_.back().design.components, std::ssize(distinct_));
        const ModelSpec largest{matrices ? Covariance::full : Covariance::diag, most};
        return sample_for(problem_, largest, SearchBudget(problem_.data, largest).least_rows,
                          options_, distinct_);
    }

    /// Two brief rounds on one sample, for the candidates from `first` on.
    void screen(Index first) {
        auto which = first_indices(std::ssize(candidates_));
        which.erase(which.begin(), which.begin() + first);
        const Sample sample = shared_sample();
        SearchOptions brief = options_;
        brief.moves = 0;
        brief.tolerance = options_.at_least(3e-4);
        improve(which, sample.problem.data, "trying each candidate",
                [&](const Candidate& candidate, Progress& progress) {
                    // Between them, the models of one size try every kind of start.
                    const SearchBudget effort(sample.problem.data, candidate.design);
                    SearchOptions own = brief;
                    own.restarts = options_.restarts.value_or(std::clamp<Index>(
                        static_cast<Index>(5e8 / effort.cost) / std::ssize(which), 1, 8));
                    own.first_start = static_cast<Index>(candidate.design.model);
                    return explore(sample, candidate.design, effort, own, {}, progress)[0];
                });
        compare(which, sample);
    }

    /// The second round, which starts each candidate from the fits of the others.
    void compare(std::span<const Index> which, const Sample& sample) {
        SearchOptions brief = options_;
        brief.moves = 0;
        brief.restarts = 0;
        const Problem rough = problem_.roughly();
        brief.tolerance = options_.at_least(1e-4);
        improve(which, problem_.data, "comparing candidates",
                [&](const Candidate& candidate, Progress& progress) {
                    const auto hints = hints_for(candidate);
                    EmResult found = explore(sample, candidate.design,
                                             SearchBudget(sample.problem.data, candidate.design),
                                             brief, hints, progress)[0];
                    if (sample.size() == problem_.data.rows->rows()) return found;
                    return climb(rough, found.mixture,
                                 {brief.at_least(), std::min<Index>(brief.max_iterations, 3)});
                });
    }

    /// Half as many components again, for the two models that lead.
    bool extend() {
        const auto order = ranking();
        const Index most = candidates_.back().design.components;
        const Index next =
            std::min({most + divide_up(most, 2), choices_.extension, std::ssize(distinct_)});
        if (3 * candidates_[order[0]].design.components <= 2 * most || next <= most) return false;
        std::vector<Covariance> models;
        for (const Index i : order) {
            const Covariance model = candidates_[i].design.model;
            if (models.size() < 2 && std::ranges::count(models, model) == 0)
                models.push_back(model);
        }
        auto sizes = first_indices(next + 1);
        sizes.erase(sizes.begin(), sizes.begin() + most + 1);
        const Index first = std::ssize(candidates_);
        add(sizes, models);
        screen(first);
        return true;
    }

    /// What a search has found for the leader may also mend its model with one component more or
    /// less.
    std::vector<Index> neighbours_of_leader() const {
        const ModelSpec& leader = candidates_[ranking()[0]].design;
        auto near = first_indices(std::ssize(candidates_));
        std::erase_if(near, [&](Index i) {
            const ModelSpec& design = candidates_[i].design;
            return searched_.contains(i) || design.model != leader.model ||
                   std::abs(design.components - leader.components) != 1;
        });
        return near;
    }

    /// Those that have yet to be searched, of the few that lead or of all if none was screened.
    std::vector<Index> contenders() {
        auto order = ranking();
        if (options_.tolerance != 0) {
            order.resize(std::min<std::size_t>(order.size(), searched_.empty() ? 4 : 1));
            auto reach = standing(candidates_[order[0]]);
            reach.second += 0.05 * rows_ + 20;  // more than a search usually adds to the screening
            std::erase_if(order, [&](Index i) { return standing(candidates_[i]) > reach; });
        }
        std::erase_if(order, [&](Index i) { return !searched_.insert(i).second; });
        return order;
    }

    void search(std::span<const Index> which) {
        improve(which, problem_.data, "searching the best candidates",
                [&](const Candidate& candidate, Progress& progress) {
                    SearchBudget effort(problem_.data, candidate.design);
                    if (candidates_.size() > 20)
                        effort.passes = std::min(effort.passes, 1500.0);  // hints do the rest
                    EmResult found = solve(problem_, candidate.design, effort, options_, distinct_,
                                           hints_for(candidate), progress);
                    if (!candidate.fit || !candidate.fit->beats(found, 1e-5 * rows_)) return found;
                    return std::min(found,
                                    converge(problem_, candidate.fit->mixture, options_, progress),
                                    is_better);
                });
    }

    const Problem& problem_;
    const Choices& choices_;
    const SearchOptions& options_;
    std::span<const Index> distinct_;
    Phases phases_;
    double rows_ = problem_.data.total();
    std::vector<Candidate> candidates_;
    std::set<Index> searched_;
};

}  // namespace

double measure(Criterion criterion, const EmResult& fit, double rows) {
    const double price = criterion == Criterion::aic ? 2 : std::log(rows);
    return -2 * fit.log_likelihood + price * static_cast<double>(fit.mixture.free_parameters()) +
           (criterion == Criterion::icl ? 2 * fit.doubt : 0);
}

Selection select(const Problem& problem, const Choices& choices, const SearchOptions& options,
                 std::span<const Index> distinct, Progress& progress) {
    return Sweep(problem, choices, options, distinct, progress).run();
}

}  // namespace latent::gmm
