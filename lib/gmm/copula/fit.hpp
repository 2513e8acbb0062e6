#pragma once

#include "gmm/copula/copula.hpp"
#include "gmm/model/observations.hpp"

namespace latent::gmm {

/// The cluster of each of some rows of a table, or −1 for noise.
using AssignClusters =
    Callback<std::vector<Index>(const Array& rows, const RowSupervision& supervision)>;

/// Fits a copula to a bounded subsample of `table`, of which `summary` is the summary. It is a
/// collective call. Empty if the table has only a handful of rows.
std::optional<Copula> fit_copula(const Table& table, const Summary& summary,
                                 const RowSupervision& supervision, AssignClusters assign,
                                 Index seed);

}  // namespace latent::gmm
