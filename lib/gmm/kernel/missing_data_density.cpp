#include <cmath>
#include <numbers>

#include "gmm/kernel/missing_data.hpp"
#include "math/linear_algebra.hpp"

namespace latent::gmm {

MissingDataDensity::MissingDataDensity(const Mixture& mixture)
    : components(mixture.components()),
      has_matrices(mixture.has_matrices()),
      noise(mixture.noise),
      means(mixture.dimensions(), round_up(components, 8)),
      precisions(mixture.covariances.columns(), means.columns()),
      whitening(has_matrices ? means.rows() * (means.rows() + 1) / 2 : means.rows(),
                means.columns()),
      log_peaks(means.rows(), means.columns()),
      constants(1, means.columns()) {
    const Index width = means.rows();
    // The padding repeats the last component, so that its arithmetic stays finite.
    const auto set = [&](Matrix<double>& matrix, Index row, Index k, double value) {
        std::ranges::fill(matrix.row(row).subspan(k, k + 1 < components ? 1 : std::dynamic_extent),
                          value);
    };
    for (Index k = 0; k < components; ++k) {
        const Matrix<double> factor = mixture.whitening(k);
        const Matrix<double> precision = has_matrices ? cross_product(factor) : Matrix<double>();
        double constant = std::log(mixture.weights[k]);
        for (Index i = 0, at = 0; i < width; ++i) {
            const double diagonal = factor(has_matrices ? i : 0, i);
            const double log_peak = std::log(diagonal / std::sqrt(2 * std::numbers::pi));
            constant += log_peak;
            set(means, i, k, mixture.means(k, i));
            set(log_peaks, i, k, log_peak);
            for (Index j = 0; has_matrices && j < i; ++j) set(whitening, at++, k, factor(i, j));
            set(whitening, at++, k, diagonal);
        }
        for (Index i = 0; i < precisions.rows(); ++i)
            set(precisions, i, k, has_matrices ? precision.values()[i] : mixture.variance(k, i));
        set(constants, 0, k, constant);
    }
}

}  // namespace latent::gmm
