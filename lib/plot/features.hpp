#pragma once

#include "table/table.hpp"

/// A table's rows as points whose Euclidean distances mean something.
namespace latent::plot {

/// Scaled much as for a network, with indicators for levels and the mean for a missing value; of a
/// wide table, the leading principal components. A row that has no value at all is NaN.
Rows features_to_compare(const Table& table);

Table log_normalised_if_counts(const Table& table);

/// Whether the columns' standard deviations differ so much as to suggest different units.
bool have_different_units(const Schema& schema, std::vector<double> deviations);

}  // namespace latent::plot
