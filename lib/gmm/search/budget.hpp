#pragma once

#include "gmm/model/covariance.hpp"
#include "gmm/model/observations.hpp"

/// How much searching a problem gets. It is counted in arithmetic, never in time, so that the
/// result depends on neither the machine nor its load.
namespace latent::gmm {

/// The rows from which passes over a table cost more than all else.
constexpr Index large_table = 50'000;

/// A model with a number of components.
struct ModelSpec {
    void serialize(auto& archive) { archive(model, components); }

    Covariance model;
    Index components;
};

struct SearchBudget {
    SearchBudget(const Observations& data, const ModelSpec& design);

    Index rows;        ///< of the sample; a small table is taken whole
    Index least_rows;  ///< that give a fair picture
    double cost;       ///< roughly the operations of one iteration on it
    double passes;     ///< over it, at most; few of them are used on a problem that proves easy
};

/// One iteration that costs less is too little to share among threads, so tasks run side by side.
constexpr double least_shared_cost = 3e8;

}  // namespace latent::gmm
