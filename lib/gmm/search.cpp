#include "gmm/search.hpp"

#include <cmath>

namespace latent::gmm {
namespace {

/// Enough to rank the starts.
constexpr double trial_tolerance = 1e-5;

/// A spike's likelihood is an accident of the floor, so it loses to any run without one.
bool is_better(const Em& run, const Em& other) {
    return std::pair(!run.has_spike(), run.log_likelihood()) >
           std::pair(!other.has_spike(), other.log_likelihood());
}

}  // namespace

Search::Search(const Problem& problem, const SearchOptions& options, Starter starter,
               Progress& progress)
    : problem_(problem), options_(options), starter_(std::move(starter)), progress_(progress) {}

bool Search::settled(const Em& run, double tolerance) const {
    return run.iterations() >= options_.max_iterations ||
           (options_.tolerance > 0 && run.projected_gain() < tolerance);
}

bool Search::done() const {
    return restart_ == options_.restarts && settled(best(), options_.tolerance);
}

bool Search::converged() const {
    return best().projected_gain() < options_.tolerance;
}

void Search::step() {
    if (restart_ == options_.restarts) {
        best_.value().iterate();
        return report(best(), options_.tolerance);
    }
    try {
        try_start();
    } catch (const Error& error) {
        progress_.detail(fmt::format("start {} failed: {}", restart_ + 1, error.what()));
        trial_.reset();
        if (++restart_ == options_.restarts && !best_)
            throw Error("every start failed: {}", error.what());
    }
}

void Search::try_start() {
    if (trial_) {
        trial_->iterate();
    } else {
        trial_ = starter_(restart_);
    }
    const double tolerance = std::max(options_.tolerance, trial_tolerance);
    report(*trial_, tolerance);
    if (!settled(*trial_, tolerance)) return;
    progress_.detail(fmt::format("start {}: log-likelihood {:.6f} after {}{}", ++restart_,
                                 trial_->log_likelihood(),
                                 counted(trial_->iterations(), "iteration"),
                                 trial_->has_spike() ? ", with a component on too few rows" : ""));
    if (!best_ || is_better(*trial_, *best_)) best_ = std::move(trial_);
    trial_.reset();
}

void Search::report(const Em& run, double tolerance) {
    // Gains shrink geometrically, so their logarithm tells how far a run has come.
    double part =
        static_cast<double>(run.iterations()) / static_cast<double>(options_.max_iterations + 1);
    if (options_.tolerance > 0)
        part = std::max(part, std::log(run.projected_gain() + tolerance) / std::log(tolerance));
    const Index runs = options_.restarts + (options_.tolerance > 0 ? 1 : 0);
    fraction_ = std::clamp(
        (static_cast<double>(restart_) + std::min(part, 1.0)) / static_cast<double>(runs),
        fraction_, 1.0);
    progress_.advance(fraction_, fmt::format("{}, iteration {}",
                                             trial_ ? fmt::format("start {} of {}", restart_ + 1,
                                                                  options_.restarts)
                                                    : "best start",
                                             run.iterations()));
}

Record Search::save() const {
    Record state{{{"restart", restart_}}, {}};
    if (trial_) state.put("trial", trial_->save());
    if (best_) state.put("best", best_->save());
    return state;
}

void Search::restore(const Record& state) {
    const auto run = [&](const std::string& name) {
        const Record part = state.group(name);
        return part.arrays.empty() ? std::nullopt : std::optional(Em(problem_, part));
    };
    restart_ = state.integer("restart");
    trial_ = run("trial");
    best_ = run("best");
}

}  // namespace latent::gmm
