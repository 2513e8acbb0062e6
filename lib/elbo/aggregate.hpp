#pragma once

#include "elbo/row_terms.hpp"

/// The parts of the KL that need q(z), the mean of all the posteriors.
namespace latent::elbo {

struct KlSplit {
    Estimate kl;
    Estimate mutual_information;
    Estimate marginal_kl;
};

struct AggregateTerms {
    KlSplit whole;
    Estimate total_correlation;
    Estimate within_group_correlation;
    Estimate dimension_kl;
    std::vector<KlSplit> variables;
};

/// The parts add up to `kl`, which is known better than the samples here would tell it.
AggregateTerms measure_aggregate(const PosteriorSet& posterior_set, Estimate kl,
                                 const Options& options, Progress& progress);

/// The variables whose means vary by more than 0.01 over the rows.
Index active_variables(const PosteriorSet& posterior_set);

/// That of picking a row at random, when equal rows count as one thing: log N if all differ.
double row_entropy(const RowSource& rows);

}  // namespace latent::elbo
