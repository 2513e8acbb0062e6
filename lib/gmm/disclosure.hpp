#pragma once

#include "gmm/fit.hpp"

/// Statistical disclosure control for --model-only.
namespace latent::gmm {

struct SafeFit {
    /// For the file. If nothing was left out, the `original` stage's candidates still apply.
    Record save(const Record& original, const FitOptions& options) const;

    Fit fit;
    Supervision supervision;             ///< with weight 0 for the withheld rows
    std::optional<Index> withheld_rows;  ///< empty if no row and no component was left out
};

/// Makes `model` safe to share: rounds its noise box, and continues EM without recoverable rows and
/// components that have too few. Empty if it is safe as it is. An Error if too little is left.
std::optional<SafeFit> without_exposed_rows(Model model, const Table& table,
                                            Supervision supervision, const FitOptions& options,
                                            Progress& progress);

}  // namespace latent::gmm
