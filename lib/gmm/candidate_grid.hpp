#pragma once

#include "gmm/fit_options.hpp"

namespace latent::gmm {

/// The covariance models to try on that many Gaussian columns.
std::vector<Covariance> resolve_models(const FitOptions& options, Index rows, Index width);

/// The models and numbers of components to try. `model` needs no mixture yet.
CandidateGrid resolve_grid(const FitOptions& options, Index rows, const Model& model,
                           Index classes);

/// The search options, with the defaults of an automatic fit filled in.
SearchOptions resolve_search(const FitOptions& options, const Encoding& encoding);

/// Each class needs a component, and each further component a row without a label.
void restrict_to_labels(CandidateGrid& grid, const Strings& names, std::span<const Index> labels);

}  // namespace latent::gmm
