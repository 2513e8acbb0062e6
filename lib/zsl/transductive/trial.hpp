#pragma once

#include "zsl/validation/cross_validation.hpp"

/// EM gains if the classes are about Gaussian, and may lose much if they are not (Cozman and Cohen
/// 2002). So it is first tried where the labels are known.
namespace latent::zsl {

/// Whether EM on the rows of each fold's held-out classes is shown to be no worse than none.
/// True if no fold holds out a choice of classes.
bool em_is_safe_on_folds(const ClassCrossValidation& cv, Callback<FoldCodes(Index fold)> codes_of,
                         const KernelParams& kernel, const Calibration& calibration);

/// Whether EM on the `unlabeled` codes does no harm to labelled `codes` that `prior` has not
/// learnt.
bool em_is_safe_on_rows(const Prior& prior, const Matrix<float>& unlabeled, Candidates classes,
                        const Matrix<float>& codes, std::span<const Index> labels);

}  // namespace latent::zsl
