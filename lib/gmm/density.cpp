#include "gmm/density.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "base/threads.hpp"
#include "math/linear_algebra.hpp"

namespace latent::gmm {

template <class T>
Density<T>::Density(const Mixture& mixture)
    : has_matrices(mixture.has_matrices()),
      centres(mixture.components(), mixture.dimensions()),
      offsets(components(), round_up(dimensions(), 2)),
      whitening(components(),
                has_matrices ? offsets.columns() * (offsets.columns() / 2 + 1) : dimensions()),
      constants(components()),
      constant_errors(components()),
      negligible(components()) {
    const auto prepare = [&](Index k) {
        Matrix<double> inverse_root = mixture.root(k);
        if (has_matrices) invert_lower(inverse_root);
        double constant = std::log(mixture.weights[k]);
        for (Index i = 0; i < dimensions(); ++i) {
            centres(k, i) = static_cast<T>(mixture.means(k, i));
            double offset = 0;
            T factor = 0;
            for (Index j = has_matrices ? 0 : i; j <= i; ++j) {
                const Index pair = i / 2;
                factor = static_cast<T>(has_matrices ? inverse_root(i, j) : 1 / inverse_root(0, i));
                whitening(k, has_matrices ? 2 * pair * (pair + 1) + 2 * j + i % 2 : i) = factor;
                offset += factor * (centres(k, j) - mixture.means(k, j));
            }
            offsets(k, i) = static_cast<T>(offset);
            // From the rounded diagonal, so that the density still integrates to 1.
            constant += std::log(factor / std::sqrt(2 * std::numbers::pi));
        }
        constants[k] = static_cast<T>(constant);
        constant_errors[k] = constant - constants[k];
        negligible[k] = static_cast<T>(mixture.weights[k] * std::numeric_limits<T>::epsilon() / 2);
    };
    parallel_ranges(components(), divide_up(4096, whitening.columns()),
                    [&](Index first, Index count) {
                        for (Index k = first; k < first + count; ++k) prepare(k);
                    });
}

template struct Density<float>;
template struct Density<double>;

}  // namespace latent::gmm
