#pragma once

#include "vae/train/trainer.hpp"
#include "zsl/linear/hyperparameters.hpp"
#include "zsl/model/options.hpp"

namespace latent::zsl {

/// Improves a discriminant by descent on the margin loss.
///
/// Rows are drawn not to their class's mean but to where the other classes would predict it, so the
/// map learns to stress what attributes can foretell.
class MetricFineTuning {
public:
    /// `temperature` widens the classes, whose costs are too far apart for the loss as they are.
    /// It goes on from `state`, unless that is empty.
    MetricFineTuning(const ClassCrossValidation& cv, const Fold& fold, const Features& features,
                     const Hyperparameters& hyperparameters, double temperature,
                     const Options& options, const Record& state);
    MetricFineTuning(const MetricFineTuning&) = delete;

    void run_epoch() { trainer_->run_epoch(); }
    Record save() const;
    /// From features to codes.
    Matrix<float> map() const;
    Record trace() const { return trainer_->save_traces(); }

private:
    Matrix<float> start_;
    vae::Model model_;  // from the start's codes to better ones
    Progress silence_;
    std::optional<vae::Trainer> trainer_;
};

}  // namespace latent::zsl
