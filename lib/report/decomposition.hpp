#pragma once

#include "elbo/row_terms.hpp"
#include "report/report.hpp"
#include "store/document.hpp"

namespace latent {

/// The terms of an ELBO by name; elbo-decompose(1) lists them.
struct Decomposition {
    /// `decoder` may be null.
    Decomposition(const elbo::PosteriorSet& posterior_set, const elbo::Decoder* decoder,
                  const elbo::Options& options, bool per_variable, Progress& progress);

    Report report() const { return terms; }
    /// A row for each term.
    store::Document table() const;

    Report terms;  ///< each an Estimate
};

}  // namespace latent
