#pragma once

#include "report/scores.hpp"
#include "report/separation.hpp"

/// Which scores a file gets: the work of latent-score.
namespace latent {

struct EvaluationOptions {
    /// The columns of a table that they name, or would by default.
    Strings entries() const;
    /// The entry that holds the results in that document.
    std::string results_in(const store::Document& document) const;

    ScoreOptions score;
    SeparationOptions separation;
    std::string batch;
    Strings factors;
    bool needs_labels = false;  ///< a file without them is an Error
};

Report evaluate(const store::Document& document, const EvaluationOptions& options,
                Progress& progress);

}  // namespace latent
