#pragma once

#include "gmm/model.hpp"
#include "gmm/search.hpp"
#include "gmm/start.hpp"

namespace latent::gmm {

struct FitOptions {
    Index components = 1;
    Covariance covariance = Covariance::full;
    Init init = Init::k_means_plus_plus;
    SearchOptions search{};
    Index seed = 0;
    /// The only start, in place of `components`, `covariance` and `init`.
    std::optional<Model> from{};
};

struct Fit {
    Model model;
    Index rows;
    double log_likelihood;
    bool converged;
    Index components_at_floor;
    Index reseeded;
    Type arithmetic;
    std::vector<double> floor;  ///< for each free column
    std::vector<double> trace;  ///< the log-likelihood at the start and after each iteration

    /// −2 log L + parameters · log N: lower is better.
    double bic() const;
    /// The model, and how it was reached.
    Record save(const FitOptions& options) const;
};

/// Fits a mixture, and reports how that went. Unless they come `from` a model, the components are
/// put in order of their means, so that equal fits number their clusters alike.
Fit fit(const Table& table, const FitOptions& options, Progress& progress);

}  // namespace latent::gmm
