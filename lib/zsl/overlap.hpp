#pragma once

#include "zsl/model/prior.hpp"

namespace latent::zsl {

/// The unlabelled rows that are not training rows as well. If they are said to be of unseen
/// classes, such a row is an Error.
Rows without_training_rows(const Rows& unlabeled, const RowSource& training, Candidates classes,
                           Progress& progress);

}  // namespace latent::zsl
