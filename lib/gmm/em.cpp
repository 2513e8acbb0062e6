#include "gmm/em.hpp"

#include <cmath>
#include <limits>

namespace latent::gmm {

Em::Em(const Problem& problem, Mixture start, Type arithmetic)
    : problem_(&problem),
      current_{std::move(start), {}},
      arithmetic_(arithmetic),
      pass_(score()),
      trace_{pass_.statistics.log_likelihood} {
    current_.bounds.resize(mixture().components(), Bound::free);
}

Em::Em(const Problem& problem, const Record& state)
    : Em(problem, Mixture::load(state), state.choice<Type>("arithmetic")) {
    trace_ = state.numbers("trace", {Record::any});
    reseeded_ = state.integer("reseeded");
    climb_start_ = state.integer("climb_start");
    std::ranges::transform(
        state.numbers("at_floor", {mixture().components()}), current_.bounds.begin(),
        [](double at_floor) { return at_floor > 0 ? Bound::floor : Bound::free; });
}

Record Em::save() const {
    Record state = mixture().save();
    state.values.insert({{"arithmetic", name_of(arithmetic_)},
                         {"reseeded", reseeded_},
                         {"climb_start", climb_start_}});
    std::vector<std::uint8_t> at_floor;
    for (const Bound bound : current_.bounds) at_floor.push_back(bound == Bound::free ? 0 : 1);
    state.arrays.insert({{"trace", Array::of(trace_)}, {"at_floor", Array::of(at_floor)}});
    return state;
}

Pass Em::score() const {
    Pass pass = accumulate(*problem_->data, mixture(), arithmetic_);
    const double largest = arithmetic_ == Type::float32 ? std::numeric_limits<float>::max()
                                                        : std::numeric_limits<double>::max();
    if (!(std::abs(pass.statistics.log_likelihood) < largest / 4))
        throw Error("the log-likelihood is not finite");
    return pass;
}

void Em::iterate() {
    Update next = update(pass_, problem_->model, problem_->floor, arithmetic_);
    const bool too_thin =
        arithmetic_ == Type::float32 && std::ranges::count(next.bounds, Bound::rounding) > 0;
    if (too_thin) {
        arithmetic_ = Type::float64;
        next = update(score(), problem_->model, problem_->floor, arithmetic_);
    }
    // A start need not be of the model, or above the floor, so the first step may go down.
    if (too_thin || next.reseeded > 0 || iterations() == 0) climb_start_ = iterations() + 1;
    reseeded_ += next.reseeded;
    current_ = std::move(next);
    pass_ = score();
    trace_.push_back(pass_.statistics.log_likelihood);
}

double Em::projected_gain() const {
    constexpr double unknown = std::numeric_limits<double>::infinity();
    const Index last = iterations();
    if (last < climb_start_ + 1) return unknown;
    const double gain = trace_[last] - trace_[last - 1];
    if (gain <= 0) return 0;  // EM never falls, so rounding has taken over
    if (last < climb_start_ + 2) return unknown;
    const double rate = gain / (trace_[last - 1] - trace_[last - 2]);
    return rate < 1 ? gain / (1 - std::max(rate, 0.0)) / static_cast<double>(problem_->data->rows())
                    : unknown;
}

Index Em::components_at_floor() const {
    return mixture().components() - std::ranges::count(current_.bounds, Bound::free);
}

bool Em::has_spike() const {
    const double needed = problem_->model == Covariance::full
                              ? static_cast<double>(mixture().dimensions()) + 1.5
                              : 2.5;
    for (Index k = 0; k < mixture().components(); ++k) {
        if (current_.bounds[k] != Bound::free && pass_.statistics.mass[k] < needed) return true;
    }
    return false;
}

}  // namespace latent::gmm
