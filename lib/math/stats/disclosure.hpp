#pragma once

#include "base/index.hpp"

/// Rules for statistics that are to be shared without the rows that they were computed from.
namespace latent {

/// The mean of one row is that row, and the mean and variance of two give both.
constexpr Index fewest_rows = 3;

/// Whether a sum of shares of rows rounds to fewer than `fewest`.
constexpr bool too_few(double rows, Index fewest = fewest_rows) {
    return rows + 0.5 < static_cast<double>(fewest);
}

/// Widens an interval to a grid whose step is about a tenth of its length.
void round_outward(double& low, double& high);

/// The number from `low` to `high` that has the fewest binary digits.
double roundest_between(double low, double high);

}  // namespace latent
