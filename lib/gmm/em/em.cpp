#include "gmm/em/em.hpp"

#include <limits>
#include <numeric>

#include "checkpoint/scope.hpp"
#include "gmm/em/acceleration.hpp"
#include "gmm/em/m_step.hpp"

namespace latent::gmm {
namespace {

// Acceleration starts once EM is both slow and close to an optimum.
constexpr double slow_rate = 0.3;    // an iteration's gain over the previous one's
constexpr double small_gain = 1e-2;  // per row

constexpr Index spare_reseeds = 20;      // beyond one per component
constexpr double max_truncation = 1e-3;  // see DensityOptions
constexpr double catch_up_factor = 10;   // a run may yet gain this many times its last two gains
constexpr double max_rate = 0.99;        // with a prior, since rounding may leave a cycle

/// See EmResult. By the entropy alone, a nearly empty component would beat any overlapping pair.
/// So the share of a small component's mass that overlaps is charged as if it were of average size.
double overlap_penalty(const SufficientStats& stats) {
    const double average =
        std::reduce(stats.mass.begin(), stats.mass.end()) / static_cast<double>(stats.mass.size());
    double penalty = stats.classification_entropy;
    for (std::size_t k = 0; k < stats.mass.size(); ++k) {
        const double overlap = stats.mass[k] > 0 ? 1 - stats.own_mass[k] / stats.mass[k] : 1;
        penalty += overlap * std::fdim(average, stats.mass[k]);
    }
    return penalty;
}

class Em {
public:
    Em(const Problem& problem, const EmOptions& options) : problem_(problem), options_(options) {}

    void begin(Mixture start) {
        current_.floor_status.resize(start.components());
        current_.mixture = std::move(start);
        expected_ = run_e_step(current_.mixture);
        extend_trace();
    }

    void serialize(auto& archive) {
        archive(current_, arithmetic_, passes_, expected_, trace_, accelerator_, reseeded_,
                monotone_since_);
    }

    Index iterations() const { return std::ssize(trace_) - 1; }

    void iterate() {
        auto next = run_m_step(expected_);
        const bool too_thin = arithmetic_ == Type::float32 &&
                              std::ranges::any_of(next.floor_status, &FloorStatus::by_rounding);
        if (too_thin) {
            arithmetic_ = Type::float64;
            next = run_m_step(run_e_step(current_.mixture));
        }
        reseeded_ += next.reseeded;
        if (options_.tolerance > 0 && reseeded_ > spare_reseeds + next.mixture.components())
            throw NumericalError("a component keeps losing all its rows; lower -k");
        if (too_thin || next.reseeded > 0 || iterations() == 0) {
            monotone_since_ = iterations() + 1;
            accelerator_.reset();
        } else if (options_.tolerance > 0 && !problem_.prior && !accelerator_ && steps() >= 2 &&
                   rate() > slow_rate && gain(1) < small_gain) {
            accelerator_.emplace();
        }
        if (!accelerator_ || !try_accelerated_step(*accelerator_, next)) {
            current_ = std::move(next);
            expected_ = run_e_step(current_.mixture);
        }
        extend_trace();
    }

    /// What is left to gain per row. Plain EM's gains shrink geometrically (Aitken's
    /// extrapolation); accelerated steps are uneven, so several must have gained little.
    double projected_gain() const {
        if (problem_.prior) return projected_change();
        if (options_.start_converged && iterations() == 1)
            return std::max(trace_[1] - trace_[0], 0.0) / total_weight_;
        if (steps() < 1) return HUGE_VAL;
        if (gain(1) <= 0) return 0;  // EM is monotone, so only rounding is left
        if (accelerator_) return gain(4);
        return steps() >= 2 && rate() < 1 ? gain(1) / (1 - std::max(rate(), 0.0)) : HUGE_VAL;
    }

    bool can_reach(const EmResult& incumbent) const {
        if (steps() < 3 || incumbent.is_degenerate()) return true;
        return trace_.back() - floor_gain() +
                   catch_up_factor * (problem_.prior ? std::abs(gain(2)) : gain(2)) *
                       total_weight_ >
               incumbent.log_likelihood - incumbent.floor_gain;
    }

    EmResult result(bool converged) const {
        return {.mixture = current_.mixture,
                .log_likelihood = trace_.back(),
                .classification_entropy = expected_.stats.classification_entropy,
                .floor_gain = floor_gain() + gain_from_ties(),
                .overlap_penalty = problem_.prior ? overlap_penalty(expected_.stats) : 0,
                .parameters = problem_.prior
                                  ? problem_.prior->effective_parameters(
                                        current_.mixture, expected_.stats.counts, total_weight_)
                                  : static_cast<double>(current_.mixture.free_parameters()),
                .components_at_floor =
                    std::ranges::count(current_.floor_status, true, &FloorStatus::raised),
                .degeneracy = problem_.prior
                                  ? Degeneracy()
                                  : Degeneracy::of(current_, expected_.stats, problem_.copies),
                .converged = converged,
                .reseeded = reseeded_,
                .passes = passes_,
                .arithmetic = arithmetic_,
                .trace = trace_};
    }

private:
    EStepResult run_e_step(const Mixture& mixture) {
        ++passes_;
        const double truncation = std::min(10 * options_.tolerance, max_truncation);
        return e_step(problem_.data, mixture, arithmetic_, truncation);
    }

    ConstrainedMixture run_m_step(const EStepResult& expected) const {
        return m_step(expected, current_.mixture, problem_.floor, arithmetic_, problem_.prior);
    }

    /// projected_gain() for an iteration that need not be monotone.
    double projected_change() const {
        if (steps() >= 1 && gain(1) == 0) return 0;
        if (steps() < 2) return HUGE_VAL;
        return std::abs(gain(1)) / (1 - std::min(std::abs(rate()), max_rate));
    }

    void extend_trace() {
        const double largest = arithmetic_ == Type::float32 ? std::numeric_limits<float>::max()
                                                            : std::numeric_limits<double>::max();
        if (!(std::abs(expected_.stats.log_likelihood) < largest / 4))
            throw NumericalError("the log-likelihood is not finite");
        trace_.push_back(expected_.stats.log_likelihood);
    }

    /// Takes a quasi-Newton step in place of `em_update`, if it raises the likelihood.
    bool try_accelerated_step(Accelerator& accelerator, const ConstrainedMixture& em_update) {
        const auto proposal = accelerator.propose(current_.mixture, em_update.mixture);
        if (!proposal) return false;
        auto projected =
            project_to_constraints(*proposal, em_update.mixture, problem_.floor, arithmetic_);
        EStepResult expected = run_e_step(projected.mixture);
        const bool accepted = expected.stats.log_likelihood > trace_.back();
        accelerator.adapt_step_size(accepted);
        if (!accepted) return false;
        // Only the M-step shows whether the data push a component to the floor.
        current_ = {std::move(projected.mixture), em_update.floor_status};
        expected_ = std::move(expected);
        return true;
    }

    double floor_gain() const {
        if (problem_.prior) return 0;
        double total = 0;
        for (Index k = 0; k < current_.mixture.components(); ++k)
            total += expected_.stats.mass[k] * current_.floor_status[k].floor_gain;
        return total;
    }

    /// The log-likelihood that would be lost under VarianceFloor::for_ties.
    double gain_from_ties() const {
        const VarianceFloor higher{problem_.floor.for_ties, {}, problem_.floor.reference};
        if (higher.minimum.empty() || problem_.prior) return 0;
        Mixture wider = current_.mixture;
        bool raised = false;
        for (Index k = 0; k < wider.components(); ++k)
            raised = raise_to_floor(wider, k, higher, Type::float64).raised || raised;
        return raised ? trace_.back() - log_likelihood(problem_.data, wider, arithmetic_) : 0;
    }

    /// The iterations since the last one that may have lowered the likelihood.
    Index steps() const { return iterations() - monotone_since_; }
    /// Per row, over the last `count` steps.
    double gain(Index count) const {
        return (trace_.back() - trace_[iterations() - std::min(count, steps())]) / total_weight_;
    }
    double rate() const { return gain(1) / (gain(2) - gain(1)); }

    const Problem& problem_;
    const EmOptions& options_;
    double total_weight_ = problem_.data.total_weight();
    ConstrainedMixture current_;
    Type arithmetic_ = problem_.arithmetic;
    Index passes_ = 0;
    EStepResult expected_;
    std::vector<double> trace_;
    std::optional<Accelerator> accelerator_;
    Index reseeded_ = 0;
    Index monotone_since_ = 0;
};

EmResult iterate_em(const Problem& problem, Mixture start, const EmOptions& options) {
    if (options.max_iterations == 0)
        start = project_to_constraints(start, start, problem.floor, Type::float64).mixture;
    Em em(problem, options);
    CheckpointScope scope("iterations");
    if (!scope.restore(em)) em.begin(std::move(start));
    const auto converged = [&] { return em.projected_gain() < options.tolerance; };
    double fraction = 0;
    while (em.iterations() < options.max_iterations && !converged() &&
           (!options.incumbent || em.can_reach(*options.incumbent))) {
        if (scope.is_due()) scope.save(em);
        em.iterate();
        if (!options.on_iteration) continue;
        // Gains shrink geometrically, so their logarithm measures progress.
        const double by_gain =
            options.tolerance > 0 && options.tolerance < 1
                ? std::log(em.projected_gain() + options.tolerance) / std::log(options.tolerance)
                : 0;
        const double by_count =
            static_cast<double>(em.iterations()) / static_cast<double>(options.max_iterations);
        fraction = std::clamp(std::max(by_gain, by_count), fraction, 1.0);
        options.on_iteration(fraction, em.iterations());
    }
    return em.result(converged());
}

}  // namespace

EmResult run_em(const Problem& problem, Mixture start, const EmOptions& options) {
    return checkpointed("em", [&] { return iterate_em(problem, std::move(start), options); });
}

Attempt attempt(Callback<EmResult()> work) {
    try {
        return {work(), ""};
    } catch (const NumericalError& error) {
        return {{}, error.what()};
    }
}

}  // namespace latent::gmm
