#pragma once

#include "density/gridded.hpp"
#include "density/latent_spec.hpp"

namespace latent::density {

/// Log densities of S points.
struct Marginals {
    std::vector<double> joint;  ///< [S]
    Matrix<double> groups;      ///< [S × groups]
    Matrix<double> variables;   ///< [S × variables]
};

/// The joint and marginal densities of a mixture, to five digits and over all of its components.
/// If those are the posteriors, it is the aggregate posterior q(z).
class MarginalDensity {
public:
    /// The arguments are borrowed. Without `log_weights`, the weights are equal.
    MarginalDensity(const LatentSpec& spec, const DiagonalGaussians& components,
                    std::span<const float> log_weights = {})
        : spec_(spec), components_(components), log_weights_(log_weights) {}

    /// Categorical variables are one-hot. A point's result does not depend on the other points.
    Marginals evaluate(MatrixView<const float> points);

private:
    /// Sets what grids give of a variable's marginal, and returns the points that are left.
    std::vector<Index> read_grids(Index variable, MatrixView<const float> points,
                                  Matrix<double>& out);

    const LatentSpec& spec_;
    DiagonalGaussians components_;
    std::span<const float> log_weights_;
    std::vector<std::optional<GriddedMixture>> grids_{spec_.variables.size()};  // a cache
};

}  // namespace latent::density
