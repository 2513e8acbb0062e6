#pragma once

#include "density/latent_spec.hpp"
#include "density/pairwise_kl.hpp"

namespace latent::density {

/// Log densities of S points.
struct Marginals {
    std::vector<double> joint;  ///< [S]
    Matrix<double> groups;      ///< [S × groups]
    Matrix<double> variables;   ///< [S × variables]
};

/// Those of a mixture, to five digits and with every one of its components: q(z), if they are the
/// posteriors. Without `log_weights` all weigh the same. A point's choices are one-hot. Its result
/// does not depend on the other points, and memory does not grow with the components.
Marginals log_marginals(const LatentSpec& latent_spec, MatrixView<const float> points,
                        const DiagonalGaussians& components,
                        std::span<const float> log_weights = {});

}  // namespace latent::density
