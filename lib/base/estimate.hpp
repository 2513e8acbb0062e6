#pragma once

namespace latent {

/// A Monte Carlo estimate with its standard error, which is 0 for an exact value.
struct Estimate {
    double value = 0;
    double error = 0;
};

}  // namespace latent
