#pragma once

#include "base/estimate.hpp"
#include "base/progress.hpp"
#include "elbo/posterior_set.hpp"
#include "vae/model.hpp"

/// The terms that are means of what each row says by itself.
namespace latent::elbo {

struct Options {
    Index samples = 10'000;
    Index importance_samples = 1000;
    Index importance_rows = 256;
    Index seed = 0;
};

struct Decoder {
    const vae::Model& model;
    Rows rows;  ///< those that the subject's posteriors are of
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
RowTerms measure_rows(const PosteriorSet& posterior_set, const Decoder* decoder,
                      const Options& options, Progress& progress);

}  // namespace latent::elbo
