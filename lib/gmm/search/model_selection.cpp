#include "gmm/search/model_selection.hpp"

#include <mutex>
#include <set>

#include "base/phases.hpp"
#include "checkpoint/tasks.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

constexpr double screening_tolerance = 3e-4;
constexpr double screening_work = 5e8;  // operations in one iteration of all starts together
constexpr double warm_start_tolerance = 1e-4;
constexpr std::size_t min_refitted = 4;  // of the candidates that were just screened
constexpr Index max_screening_starts = 8;
constexpr Index costly_iterations = 3;  // of each EM run, if even one start exceeds that work
// In the criterion: more than a full search usually gains.
constexpr double contender_margin_per_row = 0.05;
constexpr double contender_margin = 20;
// Among so many candidates, warm starts make up for a smaller budget. So does a prior.
constexpr std::size_t many_candidates = 20;
constexpr double reduced_passes = 1500;

/// How much of the grid gets more than a brief fit.
struct SelectionEffort {
    double refitting_work;         ///< operations in one iteration of all that get warm starts
    std::size_t first_contenders;  ///< for a full search
    /// If not, an extension of the grid has two K, and only the models that improve with K.
    bool every_k;
};

constexpr SelectionEffort thorough_selection{screening_work, 4, true};
/// With a prior only the winner's clusters matter, and those hardly depend on the exact K.
constexpr SelectionEffort brief_selection{0, 2, false};

double parameter_cost(Criterion criterion, double rows) {
    return criterion == Criterion::aic ? 2 : std::log(rows);
}

class ModelSelector {
public:
    ModelSelector(const Problem& problem, const CandidateGrid& grid, const SearchOptions& options,
                  Progress& progress)
        : problem_(problem), grid_(grid), options_(options), phases_(progress) {}

    Selection run() {
        add_candidates(grid_.components, grid_.models);
        if (candidates_.size() > 1 && options_.tolerance != 0) {
            for (Index first = 0; first < std::ssize(candidates_); extend_grid()) {
                screen(first);
                first = std::ssize(candidates_);
            }
        }
        for (auto next = contenders(); !next.empty(); next = contenders()) {
            search_fully(next);
            if (const auto near = neighbours_of_best(); !near.empty()) refit_from_neighbours(near);
        }
        Selection result{candidates_, ranking()[0]};
        const Candidate& winner = result.candidates[result.winner];
        if (!winner.fit) throw NumericalError("{}", winner.failure);
        for (Candidate& each : result.candidates) {
            each.degenerate = !each.fit || each.fit->is_degenerate();
            if (each.degenerate || &each == &winner) continue;
            each.degenerate = (each.fit->components_at_floor > 0 && !problem_.prior) ||
                              criterion(*each.fit) < criterion(*winner.fit);
        }
        return result;
    }

private:
    void add_candidates(std::span<const Index> sizes, std::span<const Covariance> models) {
        for (const Index components : sizes) {
            std::set<Covariance> seen;
            for (const Covariance model : models) {
                const auto simplest =
                    simplest_equivalent(model, components, std::ssize(problem_.columns));
                if (seen.insert(simplest).second) candidates_.push_back({{model, components}});
            }
        }
    }

    double criterion(const EmResult& fit) const {
        return information_criterion(grid_.criterion, fit, total_weight_);
    }

    /// Sound fits come first, then degenerate ones, then failures; each by penalised criterion.
    std::pair<int, double> sort_key(Index candidate) const {
        const auto& fit = candidates_[candidate].fit;
        if (!fit) return {2, 0};
        const double penalty = problem_.prior
                                   ? penalty_with_prior(*fit)
                                   : fit->floor_gain + fit->degeneracy.small_sample_penalty;
        return {fit->is_degenerate() ? 1 : 0, criterion(*fit) + 2 * penalty};
    }

    /// Copies of a row are no further evidence, and parameters cost more as their number nears
    /// that of the values, as in AICc. Models with the same K are compared as local optima are.
    double penalty_with_prior(const EmResult& fit) const {
        const double values =
            total_weight_ / problem_.copies * static_cast<double>(fit.mixture.width());
        const double factor = problem_.copies * values / std::max(values - fit.parameters - 1, 1.0);
        const double penalty =
            (factor - 1) * fit.parameters * parameter_cost(grid_.criterion, total_weight_) / 2;
        const bool same_k = grid_.criterion == Criterion::icl && grid_.components.size() == 1;
        return penalty + (same_k ? fit.overlap_penalty - fit.classification_entropy : 0);
    }

    std::vector<Index> ranking() const {
        auto order = first_indices(std::ssize(candidates_));
        std::ranges::stable_sort(order, {}, [&](Index i) { return sort_key(i); });
        return order;
    }

    /// Gives each of those candidates the fit that `work` finds in `data`, or the reason why it
    /// found none. Rows that are streamed or divided among ranks serve one candidate at a time.
    void fit_each(std::span<const Index> which, const Observations& data, std::string_view status,
                  Callback<EmResult(const Candidate&, Progress&)> work) {
        const Index count = std::ssize(which);
        const auto candidate_of = [&](Index task) -> Candidate& {
            return candidates_[which[count - 1 - task]];  // the largest first
        };
        double cost = 0;
        for (const Index i : which)
            cost = std::max(cost, SearchBudget(problem_, candidates_[i].spec).cost);
        const bool local = data.rows->is_resident() && !data.rows->is_sharded();
        const auto runner = local && !is_worth_dividing(cost, data.rows->rows())
                                ? Runner::thread
                                : Runner::all_ranks;

        std::mutex mutex;
        double done = 0;
        const auto own_count = static_cast<double>(
            runner == Runner::thread ? divide_up(count, ranks::count()) : count);
        Progress silent;
        // The number of rounds is unknown, unless there is one candidate.
        Progress& round = phases_.next(candidates_.size() == 1 ? 1 : 0.3);
        auto attempts = run_tasks("candidates", count, runner, [&](Index task) {
            const Candidate& candidate = candidate_of(task);
            Attempt result{{}, "there are only " + counted(distinct_rows_, "distinct row")};
            if (candidate.spec.components <= distinct_rows_)
                result = attempt([&] { return work(candidate, count == 1 ? round : silent); });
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

    /// The two best fits of other models with the same K, those of the same model with the next
    /// smaller and larger K, and the candidate's own.
    std::vector<Mixture> warm_starts_for(const Candidate& candidate) const {
        const ModelSpec& spec = candidate.spec;
        std::vector<Mixture> starts;
        const Candidate* fewer = nullptr;
        const Candidate* more = nullptr;
        for (const Index i : ranking()) {
            const Candidate& other = candidates_[i];
            const Index size = other.spec.components;
            if (!other.fit) break;
            if (other.spec.model != spec.model) {
                if (size == spec.components && starts.size() < 2)
                    starts.push_back(other.fit->mixture);
            } else if (size < spec.components) {
                if (!fewer || size > fewer->spec.components) fewer = &other;
            } else if (size > spec.components) {
                if (!more || size < more->spec.components) more = &other;
            }
        }
        for (const Candidate* other : {fewer, more, &candidate}) {
            if (other && other->fit) starts.push_back(other->fit->mixture);
        }
        return starts;
    }

    Subsample draw_subsample() const {
        const bool matrices = std::ranges::any_of(grid_.models, has_matrices);
        const Index max_k = std::min(candidates_.back().spec.components, distinct_rows_);
        const ModelSpec largest{matrices ? Covariance::full : Covariance::diag, max_k};
        const Index size = SearchBudget(problem_, largest).min_rows;
        return subsample_for(problem_, largest, size, options_);
    }

    /// Fits the candidates from `first` on briefly: from their own starts, then from each other.
    void screen(Index first) {
        auto which = first_indices(std::ssize(candidates_));
        which.erase(which.begin(), which.begin() + first);
        const Subsample& sample = subsample_.emplace(draw_subsample());
        const auto work = [&](const Candidate& candidate, Progress& progress) {
            const SearchBudget budget(sample.problem, candidate.spec);
            const Index affordable =
                static_cast<Index>(screening_work / budget.cost) / std::ssize(which);
            SearchOptions brief = without_moves(
                options_.restarts.value_or(std::clamp<Index>(affordable, 1, max_screening_starts)),
                screening_tolerance);
            if (affordable == 0 && sample.fraction == 1 && !problem_.prior)
                brief.max_iterations = std::min(brief.max_iterations, costly_iterations);
            // Between them, the models with one K try every kind of start.
            brief.first_start = static_cast<Index>(candidate.spec.model);
            return search_optima(sample, candidate.spec, budget, brief, {}, progress)[0];
        };
        fit_each(which, sample.problem.data, "trying each candidate", work);
        // Fits to a subsample can be compared only once all of them are on all rows.
        if (sample.fraction == 1) {
            std::ranges::stable_sort(which, {}, [&](Index i) { return sort_key(i); });
            which.resize(affordable_count(which));
        }
        refit_from_neighbours(which);
    }

    /// How many of those candidates, from the first on, can be refitted.
    std::size_t affordable_count(std::span<const Index> which) const {
        double work = 0;
        for (std::size_t count = 0; count < which.size(); ++count) {
            work += SearchBudget(problem_, candidates_[which[count]].spec).cost;
            if (count >= min_refitted && work > effort_.refitting_work) return count;
        }
        return which.size();
    }

    void refit_from_neighbours(std::span<const Index> which) {
        const Subsample& sample = subsample_.value();
        const SearchOptions brief = without_moves(0, warm_start_tolerance);
        const Problem fast = problem_.in_search_arithmetic();
        const auto work = [&](const Candidate& candidate, Progress& progress) {
            const SearchBudget budget(sample.problem, candidate.spec);
            const auto starts = warm_starts_for(candidate);
            EmResult found =
                search_optima(sample, candidate.spec, budget, brief, starts, progress)[0];
            if (sample.size() == problem_.data.rows->rows()) return found;
            return run_em(fast, found.mixture, brief.limited_to({0, 3}));
        };
        fit_each(which, problem_.data, "comparing candidates", work);
    }

    SearchOptions without_moves(Index restarts, double tolerance) const {
        SearchOptions result = options_;
        result.restarts = restarts;
        result.moves = 0;
        result.tolerance = options_.tolerance_at_least(tolerance);
        return result;
    }

    /// If the best K is in the top third, extends the range by half for the two best models.
    void extend_grid() {
        const Index max_k = candidates_.back().spec.components;
        const Index next = std::min({max_k + divide_up(max_k, 2), grid_.extend_to, distinct_rows_});
        std::vector<ModelSpec> leaders;  // the best of each model
        for (const Index i : ranking()) {
            const ModelSpec& spec = candidates_[i].spec;
            if (leaders.size() < 2 &&
                std::ranges::count(leaders, spec.model, &ModelSpec::model) == 0)
                leaders.push_back(spec);
        }
        const auto is_rising = [&](const ModelSpec& spec) {
            return 3 * spec.components > 2 * max_k;
        };
        if (next <= max_k || !is_rising(leaders[0])) return;
        std::vector<Covariance> models;
        for (const ModelSpec& spec : leaders) {
            if (effort_.every_k || is_rising(spec)) models.push_back(spec.model);
        }
        const Index step = effort_.every_k ? 1 : divide_up(next - max_k, 2);
        for (Index size = max_k; size < next;) {
            size = std::min(size + step, next);
            add_candidates({&size, 1}, models);
        }
    }

    /// The best candidate's model with K ± 1, which a full search of the best may also improve.
    std::vector<Index> neighbours_of_best() const {
        const ModelSpec& best = candidates_[ranking()[0]].spec;
        auto near = first_indices(std::ssize(candidates_));
        std::erase_if(near, [&](Index i) {
            const ModelSpec& spec = candidates_[i].spec;
            return searched_.contains(i) || spec.model != best.model ||
                   std::abs(spec.components - best.components) != 1;
        });
        return near;
    }

    /// The candidates that get a full search next: of the best few, or of all if none was screened.
    std::vector<Index> contenders() {
        auto order = ranking();
        if (options_.tolerance != 0) {
            order.resize(std::min(order.size(), searched_.empty() ? effort_.first_contenders : 1));
            auto limit = sort_key(order[0]);
            limit.second += contender_margin_per_row * total_weight_ + contender_margin;
            std::erase_if(order, [&](Index i) { return sort_key(i) > limit; });
        }
        std::erase_if(order, [&](Index i) { return !searched_.insert(i).second; });
        return order;
    }

    void search_fully(std::span<const Index> which) {
        const auto work = [&](const Candidate& candidate, Progress& progress) {
            SearchBudget budget(problem_, candidate.spec);
            if (problem_.prior || candidates_.size() > many_candidates)
                budget.passes = std::min(budget.passes, reduced_passes);
            return fit_candidate(problem_, candidate.spec, budget, options_,
                                 warm_starts_for(candidate), progress);
        };
        fit_each(which, problem_.data, "searching the best candidates", work);
    }

    const Problem& problem_;
    const CandidateGrid& grid_;
    const SearchOptions& options_;
    Phases phases_;
    SelectionEffort effort_ = problem_.prior ? brief_selection : thorough_selection;
    double total_weight_ = problem_.data.total_weight();
    Index distinct_rows_ = std::ssize(problem_.distinct_rows);
    std::vector<Candidate> candidates_;
    std::set<Index> searched_;
    std::optional<Subsample> subsample_;  // of the last screening, which suits the largest K
};

}  // namespace

double information_criterion(Criterion criterion, const EmResult& fit, double rows) {
    return -2 * fit.log_likelihood + parameter_cost(criterion, rows) * fit.parameters +
           (criterion == Criterion::icl ? 2 * fit.classification_entropy : 0);
}

void Selection::add_to_log_likelihoods(double constant) {
    for (Candidate& candidate : candidates) {
        if (!candidate.fit) continue;
        candidate.fit->log_likelihood += constant;
        for (double& value : candidate.fit->trace) value += constant;
    }
}

Selection select_model(const Problem& problem, const CandidateGrid& grid,
                       const SearchOptions& options, Progress& progress) {
    return ModelSelector(problem, grid, options, progress).run();
}

}  // namespace latent::gmm
