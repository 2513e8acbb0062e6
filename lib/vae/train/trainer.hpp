#pragma once

#include <functional>

#include "base/progress.hpp"
#include "nn/adam.hpp"
#include "vae/train/objective.hpp"
#include "vae/train/shuffle_buffer.hpp"

namespace latent::vae {

/// A further batch in every step, such as the neighbours of the training rows or unlabelled rows.
struct Feed {
    Rows source;
    std::function<void(Index step, std::span<const Index> training_rows,
                       std::vector<Index>& chosen)>
        choose;
};

/// The share of the full learning rate at `step` of a phase, which has `steps`.
using Schedule = std::function<double(double step, double steps)>;

/// Rises briefly, then falls to zero along half a cosine.
double cosine_schedule(double step, double steps);

/// Epochs with one loss.
struct Phase {
    std::string name;
    std::vector<WeightedTerm> terms;
    Index epochs;
    Index batch_size;
    double learning_rate;
    /// With validation rows, the phase ends after this many epochs without a better validation
    /// loss, and goes back to the best one.
    Index patience = 0;
    std::vector<Feed> feeds{};
    Schedule schedule = cosine_schedule;
    double epsilon = 1e-8;  ///< Adam's
    float dropout = 0;      ///< in the encoder's hidden layers
};

using Recipe = std::vector<Phase>;

struct Split {
    RowSet training;
    RowSet validation{};
};

/// The one training loop. Its whole state is named arrays, and its random numbers depend on the
/// step alone, so a run that is saved and continued gives the same bits as one that is not.
class Trainer {
public:
    Trainer(Model& model, const Rows& data, const Split& split, Recipe recipe, Precision precision,
            Index seed, Progress& progress);

    bool done() const { return phase_ == std::ssize(recipe_); }

    /// One batch. If training diverges this is an Error, and the model keeps its last good state.
    void step();
    /// Step to the end of the recipe, or of the epoch, and keep their place in the journal.
    void run();
    void run_epoch();

    /// For each phase and epoch: PHASE/TERM, the mean loss of the training rows, and
    /// PHASE/validation_loss. For each finished phase: PHASE/epochs and PHASE/kept_epoch.
    const Record& trace() const { return trace_; }

    Record save() const;
    void restore(const Record& state);

private:
    const Phase& phase() const { return recipe_[phase_]; }
    Index steps_per_epoch() const { return divide_up(training_.size(), phase().batch_size); }

    void run_until(Callback<bool()> finished);
    void shuffle();
    void prepare_batches(ShuffleBuffer& deck, Index first, Index step);
    void learn();
    double validation_loss();
    void end_epoch();
    void end_phase();
    void extend_trace(const std::string& name, double value);
    [[noreturn]] void diverge() const;

    Model& model_;
    ShuffleBuffer training_;
    ShuffleBuffer validation_;
    Recipe recipe_;
    Index seed_;
    Progress& progress_;

    Objective objective_;
    nn::Gradient gradient_;

    std::vector<std::vector<Index>> fed_rows_;
    std::vector<Request> requests_;
    std::vector<float> weights_;
    std::string status_;

    // The state.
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
    Record trace_;
};

}  // namespace latent::vae
