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

/// A term, and a value for every row. Their mean is the term, and their spread gives its error over
/// rows.
struct RowMean {
    Estimate mean{};
    std::vector<double> values{};
};

struct MeasuredRows {
    RowMean kl;
    // With a decoder:
    RowMean reconstruction;
    RowMean elbo;
    RowMean log_likelihood;
    RowMean identifiability;  ///< reconstruction − log-likelihood
    Estimate effective_samples;
};

/// `decoder` may be null.
MeasuredRows measure_rows(const PosteriorSet& posteriors, const Decoder* decoder,
                          const Options& options, Progress& progress);

/// The mean of independent samples, with its standard error.
Estimate mean_of(std::span<const double> values);

/// Element by element.
std::vector<double> difference(std::vector<double> values, std::span<const double> subtracted);

}  // namespace latent::elbo
