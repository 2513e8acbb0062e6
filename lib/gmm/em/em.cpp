#include "gmm/em/em.hpp"

#include <limits>

#include "checkpoint/scope.hpp"
#include "gmm/em/acceleration.hpp"
#include "gmm/em/degeneracy.hpp"

namespace latent::gmm {
namespace {

class Em {
public:
    Em(const Problem& problem, const Climb& plan) : problem_(problem), plan_(plan) {}

    void begin(Mixture start) {
        current_ = {std::move(start), {}};
        current_.contacts.resize(current_.mixture.components());
        pass_ = score(current_.mixture);
        record();
    }

    void serialize(auto& archive) {
        archive(current_, arithmetic_, passes_, pass_, trace_, accelerator_, reseeded_,
                climb_start_);
    }

    Index iterations() const { return std::ssize(trace_) - 1; }

    void iterate() {
        Update next = update(pass_, current_.mixture, problem_.floor, arithmetic_);
        const bool too_thin = arithmetic_ == Type::float32 &&
                              std::ranges::any_of(next.contacts, &Contact::by_rounding);
        if (too_thin) {
            arithmetic_ = Type::float64;
            next = update(score(current_.mixture), current_.mixture, problem_.floor, arithmetic_);
        }
        reseeded_ += next.reseeded;
        if (plan_.tolerance > 0 && reseeded_ > 20 + next.mixture.components())
            throw Error("a component keeps losing all its rows; lower -k");
        if (too_thin || next.reseeded > 0 || iterations() == 0) {
            climb_start_ = iterations() + 1;
            accelerator_.reset();
        } else if (plan_.tolerance > 0 && !accelerator_ && steps() >= 2 && rate() > 0.3 &&
                   gain(1) < 1e-2) {
            accelerator_.emplace();
        }
        if (!accelerator_ || !leap(*accelerator_, next)) {
            current_ = std::move(next);
            pass_ = score(current_.mixture);
        }
        record();
    }

    /// What is left to gain per row. While EM is quick its gains shrink geometrically (Aitken's
    /// estimate); leaps are uneven, so several of them must have gained little.
    double projected_gain() const {
        if (plan_.polish && iterations() == 1) return std::max(trace_[1] - trace_[0], 0.0) / total_;
        if (steps() < 1) return HUGE_VAL;
        if (gain(1) <= 0) return 0;  // EM never falls, so rounding has taken over
        if (accelerator_) return gain(4);
        return steps() >= 2 && rate() < 1 ? gain(1) / (1 - std::max(rate(), 0.0)) : HUGE_VAL;
    }

    bool can_reach(const EmResult& rival) const {
        if (steps() < 3 || !rival.spikes.empty()) return true;
        return trace_.back() - windfall() + 10 * gain(2) * total_ >
               rival.log_likelihood - rival.windfall;
    }

    EmResult result(bool converged) const {
        const Sparseness sparse(current_, pass_.statistics, problem_.copies);
        return {.mixture = current_.mixture,
                .log_likelihood = trace_.back(),
                .doubt = pass_.statistics.doubt,
                .windfall = windfall() + windfall_on_ties(),
                .components_at_floor = current_.raised(),
                .spikes = sparse.spikes,
                .overfit = sparse.overfit,
                .converged = converged,
                .reseeded = reseeded_,
                .passes = passes_,
                .arithmetic = arithmetic_,
                .trace = trace_};
    }

private:
    Pass score(const Mixture& mixture) {
        ++passes_;
        return accumulate(problem_.data, mixture, arithmetic_,
                          std::min(10 * plan_.tolerance, 1e-3));
    }

    void record() {
        const double largest = arithmetic_ == Type::float32 ? std::numeric_limits<float>::max()
                                                            : std::numeric_limits<double>::max();
        if (!(std::abs(pass_.statistics.log_likelihood) < largest / 4))
            throw Error("the log-likelihood is not finite");
        trace_.push_back(pass_.statistics.log_likelihood);
    }

    /// Goes beyond the plain step, if that proves to be a gain.
    bool leap(Accelerator& accelerator, const Update& plain) {
        const auto proposal = accelerator.propose(current_.mixture, plain.mixture);
        if (!proposal) return false;
        Update bold = conform(*proposal, plain.mixture, problem_.floor, arithmetic_);
        Pass pass = score(bold.mixture);
        const bool taken = pass.statistics.log_likelihood > trace_.back();
        accelerator.judge(taken);
        if (!taken) return false;
        // Only EM's own step shows whether the rows press a component against the floor.
        current_ = {std::move(bold.mixture), plain.contacts};
        pass_ = std::move(pass);
        return true;
    }

    double windfall() const {
        double total = 0;
        for (Index k = 0; k < current_.mixture.components(); ++k)
            total += pass_.statistics.mass[k] * current_.contacts[k].windfall;
        return total;
    }

    double windfall_on_ties() const {
        const Floor coarse{problem_.floor.coarse, {}, problem_.floor.credited};
        if (coarse.least.empty()) return 0;
        Mixture wider = current_.mixture;
        bool raised = false;
        for (Index k = 0; k < wider.components(); ++k)
            raised = raise_to_floor(wider, k, coarse, Type::float64).raised || raised;
        if (!raised) return 0;
        return trace_.back() -
               accumulate(problem_.data, wider, arithmetic_, 1).statistics.log_likelihood;
    }

    /// The iterations since the last one that may have gone down.
    Index steps() const { return iterations() - climb_start_; }
    /// Per row, over the last few steps.
    double gain(Index few) const {
        return (trace_.back() - trace_[iterations() - std::min(few, steps())]) / total_;
    }
    double rate() const { return gain(1) / (gain(2) - gain(1)); }

    const Problem& problem_;
    const Climb& plan_;
    double total_ = problem_.data.total();
    Update current_;
    Type arithmetic_ = problem_.arithmetic;
    Index passes_ = 0;
    Pass pass_;
    std::vector<double> trace_;
    std::optional<Accelerator> accelerator_;
    Index reseeded_ = 0;
    Index climb_start_ = 0;
};

EmResult run_em(const Problem& problem, Mixture start, const Climb& plan) {
    if (plan.iterations == 0) start = conform(start, start, problem.floor, Type::float64).mixture;
    Em em(problem, plan);
    CheckpointScope scope("iterations");
    if (!scope.restore(em)) em.begin(std::move(start));
    const auto converged = [&] { return em.projected_gain() < plan.tolerance; };
    double fraction = 0;
    while (em.iterations() < plan.iterations && !converged() &&
           (!plan.rival || em.can_reach(*plan.rival))) {
        if (scope.is_due()) scope.save(em);
        em.iterate();
        if (!plan.listener) continue;
        // Gains shrink geometrically, so their logarithm tells how far a run has come.
        const double by_gain =
            plan.tolerance > 0 && plan.tolerance < 1
                ? std::log(em.projected_gain() + plan.tolerance) / std::log(plan.tolerance)
                : 0;
        const double by_count =
            static_cast<double>(em.iterations()) / static_cast<double>(plan.iterations);
        fraction = std::clamp(std::max(by_gain, by_count), fraction, 1.0);
        plan.listener(fraction, em.iterations());
    }
    return em.result(converged());
}

}  // namespace

Attempt attempt(Callback<EmResult()> work) {
    try {
        return {work(), ""};
    } catch (const Error& error) {
        return {{}, error.what()};
    }
}

EmResult climb(const Problem& problem, Mixture start, const Climb& plan) {
    return checkpointed("climb", [&] { return run_em(problem, std::move(start), plan); });
}

}  // namespace latent::gmm
