#include "gmm/kernel/kernel.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace latent::gmm {

constexpr Index min_blas_width = 512;

template <class T>
Density<T>::Density(const Mixture& mixture, double truncation)
    : has_matrices(mixture.has_matrices()),
      wide(has_matrices && mixture.dimensions() >= min_blas_width),
      centres(mixture.components(), mixture.dimensions()),
      offsets(components(), dimensions()),
      whitening(components(), mixture.covariances.columns()),
      constants(components()),
      constant_errors(components()),
      cutoffs(components()) {
    if (mixture.noise) noise = static_cast<T>(mixture.noise->log_density());

    for_each_component(mixture, [&](Index k) {
        const Matrix<double> exact = mixture.whitening(k);
        double constant = std::log(mixture.weights[k]);
        for (Index i = 0; i < dimensions(); ++i) {
            centres(k, i) = static_cast<T>(mixture.means(k, i));
            double offset = 0;
            T factor = 0;
            for (Index j = has_matrices ? 0 : i; j <= i; ++j) {
                factor = static_cast<T>(exact(has_matrices ? i : 0, j));
                whitening(k, has_matrices ? i * dimensions() + j : i) = factor;
                offset += factor * (centres(k, j) - mixture.means(k, j));
            }
            offsets(k, i) = static_cast<T>(offset);
            // From the rounded diagonal, so that the density still integrates to 1.
            constant += std::log(factor / std::sqrt(2 * std::numbers::pi));
        }
        constants[k] = static_cast<T>(constant);
        constant_errors[k] = constant - constants[k];
        cutoffs[k] =
            static_cast<T>(mixture.weights[k] *
                           std::max<double>(truncation, 16 * std::numeric_limits<T>::epsilon()));
    });
}

AnyDensity make_density(const Mixture& mixture, Type arithmetic, double truncation) {
    if (arithmetic == Type::float32) return Density<float>(mixture, truncation);
    return Density<double>(mixture, truncation);
}

}  // namespace latent::gmm
