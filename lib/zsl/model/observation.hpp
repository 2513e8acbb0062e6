#pragma once

#include "vae/model.hpp"
#include "zsl/model/class_statistics.hpp"

namespace latent::zsl {

/// Adds the code of each row to the class that its label gives. Ranks share the rows.
void observe_rows(const vae::Model& model, const RowSource& rows, std::span<const Index> labels,
                  ClassStatistics& statistics);

}  // namespace latent::zsl
