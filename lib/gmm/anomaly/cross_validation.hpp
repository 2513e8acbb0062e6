#pragma once

#include "gmm/em/problem.hpp"
#include "table/held_out.hpp"

namespace latent::gmm {

using FoldWork = Callback<void(const Mixture&, const std::vector<Index>& fold)>;

/// Calls `work` with the rows of each fold, and the mixture after a step of EM from `fitted`
/// without them. One step is enough, since leaving out a few rows hardly changes the others'
/// responsibilities. Too few rows may be a NumericalError.
void for_each_fold(const Problem& problem, const Mixture& fitted, FoldWork work);

/// Gives a score to each of the rows under a mixture.
using RowScores = Callback<std::vector<double>(const Mixture& mixture, const RowSource& rows)>;

/// What each row of the problem gains from being fitted: its score after a step of EM from `fitted`
/// on all rows, less that after a step without its fold.
Optimism cross_validate(const Problem& problem, const Mixture& fitted, RowScores score);

/// The same for the log-likelihood without the noise.
Optimism log_likelihood_optimism(const Problem& problem, const Mixture& fitted);

/// False if the rows so outnumber the parameters that their optimism would not matter.
bool is_optimistic(const Mixture& fitted, Index rows);

}  // namespace latent::gmm
