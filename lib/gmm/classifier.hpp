#pragma once

#include "gmm/search/model_selection.hpp"

namespace latent::gmm {

/// For rows that all have labels: the candidate that predicts those best, by its cross-validated
/// Brier score. The most likely one often spends its parameters on what no two classes differ in.
Index best_classifier(const Problem& problem, const Selection& selection);

}  // namespace latent::gmm
