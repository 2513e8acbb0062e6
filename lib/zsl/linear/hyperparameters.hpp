#pragma once

#include "base/progress.hpp"
#include "zsl/linear/features.hpp"
#include "zsl/model/calibration.hpp"
#include "zsl/model/gaussian_process.hpp"

/// The choices of the default recipe that need no gradient, made on held-out classes.
namespace latent::zsl {

struct Hyperparameters {
    auto operator<=>(const Hyperparameters&) const = default;  // NOLINT(modernize-use-nullptr)
    std::string describe() const;
    void serialize(auto& archive) { archive(units, shrinkage, kernel_params); }

    Normalisation units = Normalisation::standard;
    double shrinkage = 0.5;
    KernelParams kernel_params{};
};

/// The codes of a fold, as far as a trial needs them.
struct FoldCodes {
    FoldCodes() = default;
    /// `codes` has all rows of the study.
    FoldCodes(const ClassCrossValidation& cv, const Fold& fold, const Matrix<float>& codes);

    FoldCosts costs(const ClassCrossValidation& cv, const Fold& fold,
                    const KernelParams& kernel_params) const;
    void serialize(auto& archive) { archive(statistics, test); }

    ClassStatistics statistics;
    Matrix<float> test;
};

/// The discriminant of a fold's training rows.
Matrix<float> fold_lda(const ClassCrossValidation& cv, const Fold& fold, const Features& features,
                       double shrinkage);

/// Changes one choice at a time, for as long as that is clearly better. Simpler choices are
/// tried first, so with few classes, where little is clear, they stay.
std::pair<Hyperparameters, Features> choose_hyperparameters(const ClassCrossValidation& cv,
                                                            const Summary& summary, Index width,
                                                            Progress& progress);

}  // namespace latent::zsl
