#include "vae/train/trainer.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "checkpoint/pack.hpp"
#include "checkpoint/scope.hpp"

namespace latent::vae {

double cosine_schedule(double step, double steps) {
    constexpr double warm_up_steps = 100;
    const double rise = std::min(1.0, (step + 1) / std::min(warm_up_steps, steps / 10));
    return rise * (1 + std::cos(std::numbers::pi * step / steps)) / 2;
}

Record Trace::save_series() const {
    Record record;
    for (const auto& [name, values] : series) record.arrays[name] = Array::of(values);
    return record;
}

Trainer::Trainer(Model& model, const Rows& data, const Split& split, Recipe recipe,
                 Precision precision, Index seed, Progress& progress)
    : model_(model),
      training_(data, split.training, seed),
      validation_(data, split.validation, seed),
      recipe_(std::move(recipe)),
      progress_(progress),
      objective_(model, seed),
      gradient_(model.parameters, precision),
      adam_(model.parameters, precision),
      traces_(recipe_.size()) {}

void Trainer::step() {
    if (batch_ == 0) {
        shuffle();
        epoch_sums_.assign(phase().terms.size(), 0);
        for (const auto& term : phase().terms) term.term->begin_epoch(model_, epoch_);
    }
    optimise();
    ++step_;
    ++batch_;
    double done = static_cast<double>(epoch_) +
                  static_cast<double>(batch_) / static_cast<double>(steps_per_epoch());
    double all = 0;
    for (Index i = 0; i < std::ssize(recipe_); ++i) {
        all += static_cast<double>(recipe_[i].epochs);
        if (i < phase_) done += static_cast<double>(recipe_[i].epochs);
    }
    progress_.advance(done / all, status_);
    if (batch_ == steps_per_epoch()) end_epoch();
}

void Trainer::run(Until end) {
    const Index start = step_;
    CheckpointScope scope("training");
    if (Record state; scope.restore(state)) restore(state);
    while (end == Until::end_of_epoch ? step_ == start || batch_ > 0 : !done()) {
        step();
        if (scope.is_due() || (done() && CheckpointScope::current_journal())) scope.save(save());
    }
}

void Trainer::shuffle() {
    training_.shuffle(step_ - batch_);
    status_ = fmt::format("{}, epoch {} of {}", phase().name, epoch_ + 1, phase().epochs);
}

void Trainer::prepare_batches(ShuffleBuffer& rows, Index first, Index step) {
    const auto batch = rows.next_batch({first, std::min(phase().batch_size, rows.size() - first)});
    indices_.assign(1, {&rows, batch});
    sampled_rows_.resize(phase().samplers.size());
    for (std::size_t i = 0; i < sampled_rows_.size(); ++i) {
        phase().samplers[i].choose(step, batch, sampled_rows_[i]);
        indices_.push_back({phase().samplers[i].source.get(), sampled_rows_[i]});
    }
}

void Trainer::optimise() {
    const auto per_epoch = static_cast<double>(steps_per_epoch());
    const double step = static_cast<double>(epoch_) * per_epoch + static_cast<double>(batch_);
    // Every row weighs the same, also in a short last batch.
    const auto full_batch = static_cast<double>(std::min(phase().batch_size, training_.size()));
    weights_.clear();
    for (const auto& term : phase().terms) {
        const double ramp = (step + 1) / std::max(step + 1, term.warm_up * per_epoch);
        weights_.push_back(static_cast<float>(term.weight * ramp / full_batch));
    }
    prepare_batches(training_, batch_ * phase().batch_size, step_);
    const auto& losses =
        objective_.evaluate(indices_, phase().terms, weights_, step_, &gradient_, phase().dropout);

    const auto total = [](std::span<const float> values) {
        return std::accumulate(values.begin(), values.end(), 0.0);
    };
    const double rate = phase().learning_rate *
                        phase().schedule(step, static_cast<double>(phase().epochs) * per_epoch);
    if (!std::isfinite(total(losses.values())) ||
        !adam_.step(model_.parameters, gradient_, rate, phase().adam_epsilon))
        diverge();
    for (Index t = 0; t < losses.rows(); ++t) epoch_sums_[t] += total(losses.row(t));
    if (step == 0) first_loss_ = total(losses.row(0)) / static_cast<double>(losses.columns());
}

/// A trimmed mean, without the worst 1% of the rows, so that no outlier decides when to stop.
double Trainer::validation_loss() {
    constexpr Index fixed_noise = -1;
    std::vector<double> totals(validation_.size());
    validation_.shuffle(fixed_noise);
    for (Index first = 0; first < std::ssize(totals); first += phase().batch_size) {
        prepare_batches(validation_, first, fixed_noise);
        const auto& losses = objective_.evaluate(indices_, phase().terms, {}, fixed_noise, nullptr);
        for (Index t = 0; t < losses.rows(); ++t) {
            for (Index i = 0; i < losses.columns(); ++i)
                totals[first + i] += phase().terms[t].weight * losses(t, i);
        }
    }
    validation_.release();
    if (!std::isfinite(std::reduce(totals.begin(), totals.end()))) diverge();
    std::ranges::sort(totals);
    const Index kept = std::ssize(totals) - (std::ssize(totals) + 90) / 100;  // all of under 10
    return std::reduce(totals.begin(), totals.begin() + kept) / static_cast<double>(kept);
}

void Trainer::end_epoch() {
    training_.release();
    batch_ = 0;
    std::string line = fmt::format("epoch {}", ++epoch_);
    auto& series = traces_[phase_].series;
    bool warmed_up = true;
    for (std::size_t t = 0; t < epoch_sums_.size(); ++t) {
        const WeightedTerm& term = phase().terms[t];
        const double mean = epoch_sums_[t] / static_cast<double>(training_.size());
        series[term.term->name()].push_back(mean);
        line += fmt::format("{} {} {:.4f}", t == 0 ? ':' : ',', term.term->name(), mean);
        for (const auto& [name, value] : term.term->end_epoch()) series[name].push_back(value);
        warmed_up = warmed_up && static_cast<double>(epoch_) >= term.warm_up;
    }
    if (validation_.size() > 0) {
        const double loss = validation_loss();
        series["validation_loss"].push_back(loss);
        line += fmt::format(", validation loss {:.4f}", loss);
        if (warmed_up && (best_epoch_ == 0 || loss < best_loss_)) {
            best_epoch_ = epoch_;
            best_loss_ = loss;
            best_parameters_.assign(model_.parameters.values().begin(),
                                    model_.parameters.values().end());
        }
    }
    progress_.detail(line);
    if (epoch_ == phase().epochs || (best_epoch_ > 0 && epoch_ - best_epoch_ >= phase().patience))
        end_phase();
}

void Trainer::end_phase() {
    Trace& trace = traces_[phase_];
    trace.epochs = epoch_;
    trace.kept_epoch = best_epoch_ > 0 ? best_epoch_ : epoch_;
    // Ending far worse than the first step is divergence too, though every number is finite. The
    // margin has a nat for each column, since the loss may start near zero.
    const double margin =
        3 * (std::abs(first_loss_) + static_cast<double>(model_.schema().width()));
    if (trace.series.at(phase().terms[0].term->name())[trace.kept_epoch - 1] > first_loss_ + margin)
        diverge();

    std::ranges::copy(best_parameters_, model_.parameters.values().begin());
    best_parameters_.clear();
    epoch_ = best_epoch_ = 0;
    ++phase_;
}

void Trainer::diverge() const {
    throw NumericalError("training diverged ({}); lower --learning-rate, which is {}", status_,
                         phase().learning_rate);
}

Record Trainer::save_traces() const {
    Record record;
    for (std::size_t i = 0; i < recipe_.size(); ++i)
        record.put(recipe_[i].name, traces_[i].save_series());
    return record;
}

Record Trainer::save() const {
    Record state{{{"loop", with_state(*this, [](const auto&... all) { return pack(all...); })}},
                 {{"parameters", Array::of(model_.parameters.values())}}};
    state.put("adam", adam_.save());
    for (const Phase& each : recipe_) {
        for (const auto& term : each.terms)
            state.put(fmt::format("terms/{}/{}", each.name, term.term->name()), term.term->save());
    }
    return state;
}

void Trainer::restore(const Record& state) {
    with_state(*this, [&](auto&... all) { unpack(state.text("loop"), all...); });
    const auto parameters = model_.parameters.values();
    std::ranges::copy(state.array("parameters", {std::ssize(parameters)}).as<float>(),
                      parameters.begin());
    adam_.restore(state.group("adam"));
    for (const Phase& each : recipe_) {
        for (const auto& term : each.terms)
            term.term->restore(
                state.group(fmt::format("terms/{}/{}", each.name, term.term->name())));
    }
    if (!done()) shuffle();
}

}  // namespace latent::vae
