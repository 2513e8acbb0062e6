#pragma once

#include "math/matrix.hpp"

namespace latent::density {

/// One Gaussian with a diagonal covariance in each row; or a gradient with respect to those.
template <class T>
struct Diagonal {
    Diagonal row_range(Index first, Index count) const {
        return {mean.row_range(first, count), log_variance.row_range(first, count)};
    }

    MatrixView<T> mean;
    MatrixView<T> log_variance;  ///< shared by all rows if its stride is 0
};
using DiagonalGaussians = Diagonal<const float>;

/// KL(posterior n ‖ component k) for every n and k.  [N×J], [K×J] → [N×K]
/// Differences are taken before squaring: the expanded form cancels for distant means.
void pairwise_kl(const DiagonalGaussians& posteriors, const DiagonalGaussians& components,
                 MatrixView<float> out);

/// Adds the gradient of Σ weights(n, k) · KL(posterior n ‖ component k).
void add_pairwise_kl_gradient(const DiagonalGaussians& posteriors,
                              const DiagonalGaussians& components, MatrixView<const float> weights,
                              const Diagonal<float>& by_posteriors,
                              const Diagonal<float>& by_components);

}  // namespace latent::density
