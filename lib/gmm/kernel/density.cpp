#include "gmm/kernel/density.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "math/linear_algebra.hpp"

namespace latent::gmm {

template <class T>
Density<T>::Density(const Mixture& mixture, double neglect)
    : has_matrices(mixture.has_matrices()),
      wide(has_matrices && mixture.dimensions() >= 512),
      centres(mixture.components(), mixture.dimensions()),
      offsets(components(), dimensions()),
      whitening(components(), mixture.covariances.columns()),
      constants(components()),
      constant_errors(components()),
      negligible(components()) {
    if (mixture.noise) noise = static_cast<T>(mixture.noise->log_density());

    for_each_component(mixture, [&](Index k) {
        Matrix<double> inverse_root = mixture.root(k);
        if (has_matrices) invert_lower(inverse_root);
        double constant = std::log(mixture.weights[k]);
        for (Index i = 0; i < dimensions(); ++i) {
            centres(k, i) = static_cast<T>(mixture.means(k, i));
            double offset = 0;
            T factor = 0;
            for (Index j = has_matrices ? 0 : i; j <= i; ++j) {
                factor = static_cast<T>(has_matrices ? inverse_root(i, j) : 1 / inverse_root(0, i));
                whitening(k, has_matrices ? i * dimensions() + j : i) = factor;
                offset += factor * (centres(k, j) - mixture.means(k, j));
            }
            offsets(k, i) = static_cast<T>(offset);
            // From the rounded diagonal, so that the density still integrates to 1.
            constant += std::log(factor / std::sqrt(2 * std::numbers::pi));
        }
        constants[k] = static_cast<T>(constant);
        constant_errors[k] = constant - constants[k];
        negligible[k] = static_cast<T>(
            mixture.weights[k] * std::max<double>(neglect, 16 * std::numeric_limits<T>::epsilon()));
    });
}

template struct Density<float>;
template struct Density<double>;

}  // namespace latent::gmm
