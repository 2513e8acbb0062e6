#include "gmm/kernel/density.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "math/linear_algebra.hpp"

namespace latent::gmm {

constexpr Index min_blas_width = 512;
template <class T>
constexpr Index widest_vector = 64 / sizeof(T);

template <class T>
CategoryTable<T>::CategoryTable(const Mixture& mixture) : columns(mixture.categories.columns()) {
    if (columns == 0) return;
    const Categories& from = mixture.categories;
    const Index components = mixture.components();
    levels = offsets = std::vector<T>(round_up(columns, widest_vector<T>));
    std::ranges::copy(from.levels, levels.begin());
    std::ranges::copy(from.offsets, offsets.begin());
    log_probabilities = {from.total_levels() + 1,
                         round_up(components + (mixture.noise ? 1 : 0), widest_vector<T>)};
    rounding_errors = {components, from.total_levels()};
    for (Index c = 0; c < columns; ++c) {
        for (Index l = from.offsets[c]; l < from.offsets[c] + from.levels[c]; ++l) {
            for (Index k = 0; k < components; ++k) {
                const double exact = std::log(from.probabilities(k, l));
                log_probabilities(l, k) = static_cast<T>(exact);
                rounding_errors(k, l) = exact - log_probabilities(l, k);
            }
            if (mixture.noise) log_probabilities(l, components) = -std::log(levels[c]);
        }
    }
}

template <class T>
Density<T>::Density(const Mixture& mixture, double truncation)
    : has_matrices(mixture.has_matrices()),
      wide(has_matrices && mixture.dimensions() >= min_blas_width),
      centres(mixture.components(), mixture.dimensions()),
      offsets(components(), dimensions()),
      whitening(components(), mixture.covariances.columns()),
      constants(components()),
      constant_errors(components()),
      cutoffs(components()),
      categories(mixture) {
    if (mixture.noise) noise = static_cast<T>(mixture.noise->log_density());
    for (Index d = 0; mixture.noise && d < dimensions(); ++d)
        noise_log_widths.push_back(
            static_cast<T>(std::log(mixture.noise->high[d] - mixture.noise->low[d])));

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

MissingDataDensity::MissingDataDensity(const Mixture& mixture)
    : components(mixture.components()),
      has_matrices(mixture.has_matrices()),
      noise(mixture.noise),
      means(mixture.dimensions(), round_up(components, widest_vector<double>)),
      precisions(mixture.covariances.columns(), means.columns()),
      whitening(has_matrices ? means.rows() * (means.rows() + 1) / 2 : means.rows(),
                means.columns()),
      log_peaks(means.rows(), means.columns()),
      constants(1, means.columns()),
      categories(mixture) {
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
