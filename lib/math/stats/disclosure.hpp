#pragma once

#include "base/index.hpp"

/// Statistical disclosure control: rules for statistics that are shared without their rows.
namespace latent {

/// The mean of one row is that row, and the mean and variance of two give both.
constexpr Index fewest_rows = 3;

/// Whether an effective count, such as a sum of responsibilities, rounds to less than `fewest`.
constexpr bool too_few(double rows, Index fewest = fewest_rows) {
    return rows + 0.5 < static_cast<double>(fewest);
}

/// Widens an interval to a grid whose step is about a tenth of its length.
void round_outward(double& low, double& high);

/// The number from `low` to `high` that has the fewest binary digits.
double roundest_between(double low, double high);

}  // namespace latent
