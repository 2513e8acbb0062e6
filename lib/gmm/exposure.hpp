#pragma once

#include "gmm/model/model.hpp"
#include "gmm/model/observations.hpp"

namespace latent::gmm {

/// What a model gives away of the rows that it was fitted to.
struct Exposure {
    std::vector<Index> rows{};             ///< that could be recovered, ascending
    std::vector<Index> safe_components{};  ///< that have enough rows
    /// How many values each component has in each column, if the model has no encoding.  [K×D]
    Matrix<double> values{};
};

Exposure find_exposure(const Model& model, const Table& table, const RowSupervision& supervision);

}  // namespace latent::gmm
