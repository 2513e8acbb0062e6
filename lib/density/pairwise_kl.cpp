// KL = ½ Σ_j [ log V − log v + (v + (m − M)²)/V − 1 ]  for N(m, v) and the component N(M, V)
#include "density/pairwise_kl.hpp"

#include <cmath>

namespace latent::density {

void pairwise_kl(const DiagonalGaussians& posteriors, const DiagonalGaussians& components,
                 MatrixView<float> out) {
    const Index units = components.mean.columns;
    const Index count = components.mean.rows;
    thread_local Matrix<float> room;  // the components run along its rows, as they do in `out`
    room.reshape(2 * units + 1, count);
    const auto centres = room.view().row_range(0, units);
    const auto half_precisions = room.view().row_range(units, units);
    const auto constants = room.row(2 * units);
    std::ranges::fill(constants, 0);
    for (Index k = 0; k < count; ++k) {
        for (Index j = 0; j < units; ++j) {
            centres(j, k) = components.mean(k, j);
            half_precisions(j, k) = std::exp(-components.log_variance(k, j)) / 2;
            constants[k] += (components.log_variance(k, j) - 1) / 2;
        }
    }
    for (Index n = 0; n < out.rows; ++n) {
        std::ranges::copy(constants, &out(n, 0));
        for (Index j = 0; j < units; ++j) {
            const float mean = posteriors.mean(n, j);
            const float log_variance = posteriors.log_variance(n, j);
            const float variance = std::exp(log_variance);
            for (Index k = 0; k < count; ++k) {
                const float apart = mean - centres(j, k);
                out(n, k) += (variance + apart * apart) * half_precisions(j, k) - log_variance / 2;
            }
        }
    }
}

void add_pairwise_kl_gradient(const DiagonalGaussians& posteriors,
                              const DiagonalGaussians& components, MatrixView<const float> weights,
                              const Diagonal<float>& by_posteriors,
                              const Diagonal<float>& by_components) {
    const Index units = components.mean.columns;
    const Index count = components.mean.rows;
    thread_local Matrix<float> precisions;
    precisions.reshape(count + 1, units);
    const auto variances = precisions.row(count);
    const auto inverse = [](float logarithm) { return std::exp(-logarithm); };
    for (Index k = 0; k < count; ++k)
        std::ranges::transform(components.log_variance.row(k), &precisions(k, 0), inverse);
    for (Index n = 0; n < weights.rows; ++n) {
        for (Index j = 0; j < units; ++j) variances[j] = std::exp(posteriors.log_variance(n, j));
        for (Index k = 0; k < count; ++k) {
            const float weight = weights(n, k);
            if (std::abs(weight) < 1e-10F) continue;  // most are
            for (Index j = 0; j < units; ++j) {
                const float apart = posteriors.mean(n, j) - components.mean(k, j);
                const float pull = apart * precisions(k, j);
                const float ratio = variances[j] * precisions(k, j);
                by_posteriors.mean(n, j) += weight * pull;
                by_components.mean(k, j) -= weight * pull;
                by_posteriors.log_variance(n, j) += weight * (ratio - 1) / 2;
                by_components.log_variance(k, j) += weight * (1 - ratio - apart * pull) / 2;
            }
        }
    }
}

}  // namespace latent::density
