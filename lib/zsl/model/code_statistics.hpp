#pragma once

#include "math/stats/class_statistics.hpp"
#include "vae/model.hpp"

namespace latent::zsl {

/// Encodes each row, and adds its code to the class of its label. Ranks share the rows.
void add_code_statistics(const vae::Model& model, const RowSource& rows,
                         std::span<const Index> labels, ClassStatistics& statistics);

}  // namespace latent::zsl
