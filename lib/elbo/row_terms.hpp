#pragma once

#include "base/estimate.hpp"
#include "base/progress.hpp"
#include "elbo/posterior_set.hpp"
#include "vae/model.hpp"

/// The terms that are means over the rows, and do not need the aggregate posterior.
namespace latent::elbo {

struct Options {
    Index samples = 10'000;
    Index importance_samples = 1000;
    Index importance_rows = 256;
    Index seed = 0;
};

struct Decoder {
    const vae::Model& model;
    Rows rows;  ///< those that the posteriors belong to
};

struct RowTerms {
    Estimate kl;
    // With a decoder:
    Estimate reconstruction{};
    Estimate elbo{};
    Estimate log_likelihood{};
    Estimate identifiability{};  ///< reconstruction − log-likelihood
    Estimate effective_samples{};
};

/// `decoder` may be null.
RowTerms measure_rows(const PosteriorSet& posteriors, const Decoder* decoder,
                      const Options& options, Progress& progress);

}  // namespace latent::elbo
