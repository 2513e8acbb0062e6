#pragma once

#include "gmm/model/covariance.hpp"
#include "gmm/model/observations.hpp"

namespace latent::gmm {

/// From this many rows on, passes over the table dominate the cost of a fit.
constexpr Index large_table = 50'000;

/// An iteration with fewer operations is too small to divide among threads, so each runs a task.
constexpr double min_parallel_cost = 3e8;

struct ModelSpec {
    Covariance model;
    Index components;
};

/// How much searching a problem gets. It is counted in arithmetic operations, never in time, so
/// that the result depends on neither the machine nor its load.
struct SearchBudget {
    SearchBudget(const Observations& data, const ModelSpec& spec);

    Index rows;      ///< of the subsample; a small table is used whole
    Index min_rows;  ///< of a subsample that is still representative
    double cost;     ///< roughly the operations of one iteration on the subsample
    double passes;   ///< over the subsample, at most; an easy problem uses few of them
};

}  // namespace latent::gmm
