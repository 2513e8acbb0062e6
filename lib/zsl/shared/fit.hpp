#pragma once

#include "zsl/model/model.hpp"
#include "zsl/shared/encoding.hpp"

/// Training when the descriptions lie in the rows' own space; see SharedSpace.
namespace latent::zsl {

/// `labelled` is the encoding of the labelled rows, if it has been made already.
Fitted fit_in_shared_space(const Examples& examples, Prior prior,
                           std::optional<SharedEncoding> labelled, const Options& options,
                           Progress& progress);

/// Adds the `codes` of unlabelled rows to the classes of their pseudo-labels, and gives how many.
Index update_in_shared_space(Prior& prior, const Matrix<float>& codes, Candidates classes,
                             Index seed, Progress& progress);

}  // namespace latent::zsl
