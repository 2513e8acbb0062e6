#pragma once

#include "formats/read/fcs/events.hpp"

namespace latent::formats::fcs {

/// Whether the data set has a spillover matrix other than the identity.
bool has_spillover(const DataSet& data_set);

/// The `events` times the inverse of that matrix. It is an Error if there is none.
Rows compensated(const Rows& events, const DataSet& data_set,
                 const std::vector<Parameter>& parameters);

}  // namespace latent::formats::fcs
