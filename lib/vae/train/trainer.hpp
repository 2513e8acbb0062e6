#pragma once

#include <functional>
#include <map>

#include "base/progress.hpp"
#include "nn/adam.hpp"
#include "vae/train/objective.hpp"
#include "vae/train/shuffle_buffer.hpp"

namespace latent::vae {

/// A further batch in every step, such as the neighbours of the training rows or unlabelled rows.
struct AuxiliarySampler {
    Rows source;
    std::function<void(Index step, std::span<const Index> training_rows,
                       std::vector<Index>& chosen)>
        choose;
};

/// The share of the full learning rate at `step` of a phase, which has `steps`.
using Schedule = std::function<double(double step, double steps)>;

/// A short linear warm-up, and cosine annealing to zero.
double cosine_schedule(double step, double steps);

/// Epochs with one loss.
struct Phase {
    std::string name;
    std::vector<WeightedTerm> terms;
    Index epochs;
    Index batch_size;
    double learning_rate;
    /// Early stopping: with validation rows, the phase ends after this many epochs without a lower
    /// validation loss, and restores the parameters of the best epoch.
    Index patience = 0;
    std::vector<AuxiliarySampler> samplers{};
    Schedule schedule = cosine_schedule;
    double adam_epsilon = 1e-8;
    DropoutRates dropout{};
};

using Recipe = std::vector<Phase>;

struct Split {
    RowSet training;
    RowSet validation{};
};

/// The learning curves of a phase.
struct Trace {
    Record save_series() const;
    void serialize(auto& archive) { archive(series, epochs, kept_epoch); }

    /// A value for each epoch: under each term's name its mean over the training rows, what else
    /// the terms report, and "validation_loss".
    std::map<std::string, std::vector<double>> series;
    // Once the phase has ended:
    Index epochs = 0;
    Index kept_epoch = 0;  ///< counted from 1
};

/// The one training loop. Its whole state fits a Record, and its random numbers depend on the step
/// alone, so a run that is saved and continued gives the same bits as one that is not.
class Trainer {
public:
    Trainer(Model& model, const Rows& data, const Split& split, Recipe recipe, Precision precision,
            Index seed, Progress& progress);

    bool done() const { return phase_ == std::ssize(recipe_); }

    /// One batch. Divergence is a NumericalError, and leaves the model its last finite parameters.
    void step();
    enum class Until { end_of_recipe, end_of_epoch };
    /// Steps, with checkpoints.
    void run(Until end = Until::end_of_recipe);

    const Trace& trace(Index phase = 0) const { return traces_[phase]; }
    /// The series of all phases, as PHASE/NAME.
    Record save_traces() const;

    Record save() const;
    void restore(const Record& state);

private:
    const Phase& phase() const { return recipe_[phase_]; }
    Index steps_per_epoch() const { return divide_up(training_.size(), phase().batch_size); }

    void shuffle();
    void prepare_batches(ShuffleBuffer& rows, Index first, Index step);
    void optimise();
    double validation_loss();
    void end_epoch();
    void end_phase();
    [[noreturn]] void diverge() const;
    /// Calls `visit` with the loop's own state, for saving and restoring alike.
    static auto with_state(auto& self, const auto& visit) {
        return visit(self.step_, self.phase_, self.epoch_, self.batch_, self.epoch_sums_,
                     self.first_loss_, self.best_epoch_, self.best_loss_, self.best_parameters_,
                     self.traces_);
    }

    Model& model_;
    ShuffleBuffer training_;
    ShuffleBuffer validation_;
    Recipe recipe_;
    Progress& progress_;

    Objective objective_;
    nn::Gradient gradient_;

    std::vector<std::vector<Index>> sampled_rows_;
    std::vector<BatchIndices> indices_;
    std::vector<float> weights_;
    std::string status_;

    // What save() holds.
    nn::Adam adam_;
    Index step_ = 0;  // over all phases
    Index phase_ = 0;
    Index epoch_ = 0;
    Index batch_ = 0;
    std::vector<double> epoch_sums_;  // for each term
    double first_loss_ = 0;
    Index best_epoch_ = 0;  // counted from 1
    double best_loss_ = 0;
    std::vector<float> best_parameters_;
    std::vector<Trace> traces_;  // for each phase
};

}  // namespace latent::vae
