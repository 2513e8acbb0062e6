#pragma once

#include "vae/train/trainer.hpp"
#include "zsl/linear/features.hpp"

namespace latent::zsl {

/// What the fine-tuning of every fold shares.
struct FineTuningProblem {
    const ClassCrossValidation& cv;
    const Features& features;
    const Hyperparameters& hyperparameters;
    const Options& options;
    double temperature;  ///< multiplies the class variances, or the loss's softmax would saturate
};

/// Metric learning: improves the LDA map by gradient descent on the margin loss. A class's
/// prototype is its leave-one-out prediction, not its mean, so the map stresses what attributes can
/// predict.
class MetricFineTuning {
public:
    /// Resumes from `state`, unless that is empty.
    MetricFineTuning(const FineTuningProblem& problem, const Fold& fold, const Record& state);
    MetricFineTuning(const MetricFineTuning&) = delete;

    void run_epoch() { trainer_->run(vae::Trainer::Until::end_of_epoch); }
    Record save() const;
    /// From features to codes.
    Matrix<float> map() const;
    Record trace() const { return trainer_->save_traces(); }

private:
    Matrix<float> lda_;
    vae::Model model_;  // maps the LDA codes to better ones
    Progress no_progress_;
    std::optional<vae::Trainer> trainer_;
};

}  // namespace latent::zsl
