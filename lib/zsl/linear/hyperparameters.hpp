#pragma once

#include "base/progress.hpp"
#include "zsl/model/calibration.hpp"
#include "zsl/linear/features.hpp"
#include "zsl/model/gaussian_process.hpp"

/// The choices of the default recipe that need no gradient, made on held-out classes.
namespace latent::zsl {

struct Design {
    auto operator<=>(const Design&) const = default;  // NOLINT(modernize-use-nullptr)
    std::string describe() const;
    void serialize(auto& archive) { archive(units, shrinkage, smoothing); }

    Units units = Units::standard;
    double shrinkage = 0.5;
    Smoothing smoothing{};
};

/// The codes of a fold, as far as a trial needs them.
struct FoldCodes {
    FoldCodes() = default;
    /// `codes` has all rows of the study.
    FoldCodes(const Study& study, const Fold& fold, const Matrix<float>& codes);

    Trial trial(const Study& study, const Fold& fold, const Smoothing& smoothing) const;
    void serialize(auto& archive) { archive(evidence, test); }

    Evidence evidence;
    Matrix<float> test;
};

/// The discriminant of a fold's training rows.
Matrix<float> fold_discriminant(const Study& study, const Fold& fold, const Features& features,
                                double shrinkage);

/// Changes one choice at a time, for as long as that is clearly better. Simpler choices are
/// tried first, so with few classes, where little is clear, they stay.
std::pair<Design, Features> choose_design(const Study& study, const Summary& summary, Index width,
                                          Progress& progress);

}  // namespace latent::zsl
