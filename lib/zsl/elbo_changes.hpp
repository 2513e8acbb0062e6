#pragma once

#include "table/row_source.hpp"
#include "zsl/model/prior.hpp"

namespace latent::zsl {

/// A sample of how much the ELBOs of the rows behind `before` rise under the prior of `stage`,
/// which has the same networks. Those rows are not at hand, so codes are drawn from their
/// statistics, and get the posterior variances of some `new_rows`.
std::vector<double> elbo_changes(const Prior& before, const Record& stage,
                                 const RowSource& new_rows);

}  // namespace latent::zsl
