#include "gmm/kernel/density.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "math/linear_algebra.hpp"

namespace latent::gmm {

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
PrecisionStrip<T>::PrecisionStrip(Index dimensions, bool matrices)
    : centres(dimensions, widest_vector<T>),
      units(centres),
      inverse_units(centres),
      log_widths(centres),
      precisions(matrices ? dimensions * dimensions : 0, widest_vector<T>) {}

namespace {

/// Fills the lane of component `k`. Spare lanes stay 0, and their results are not used.
template <class T>
void set_precisions(Density<T>& density, Index k, const Matrix<double>& whitening) {
    PrecisionStrip<T>& strip = density.strips[k / widest_vector<T>];
    const Index lane = k % widest_vector<T>;
    const Index width = density.dimensions();
    const auto precision = density.has_matrices ? cross_product(whitening) : Matrix<double>();
    std::vector<double> units(width);
    for (Index a = 0; a < width; ++a) {
        units[a] = 1 / (density.has_matrices ? std::sqrt(precision(a, a)) : whitening(0, a));
        strip.centres(a, lane) = density.centres(k, a);
        strip.units(a, lane) = static_cast<T>(units[a]);
        strip.inverse_units(a, lane) = static_cast<T>(1 / units[a]);
        strip.log_widths(a, lane) =
            static_cast<T>(std::log(units[a] * std::sqrt(2 * std::numbers::pi)));
    }
    for (Index a = 0; a < precision.rows(); ++a) {
        for (Index b = 0; b < width; ++b)
            strip.precisions(a * width + b, lane) =
                static_cast<T>(precision(a, b) * units[a] * units[b]);
    }
}

template <class T>
void set_constant(Density<T>& density, Index k, double constant) {
    density.constants[k] = static_cast<T>(constant);
    density.constant_errors[k] = constant - density.constants[k];
}

}  // namespace

template <class T>
Density<T>::Density(const Mixture& mixture, DensityOptions options)
    : has_matrices(mixture.has_matrices()),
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
    if (options.incomplete && dimensions() > 0)
        strips.assign(divide_up(components(), widest_vector<T>), {dimensions(), has_matrices});

    const double truncation =
        std::max<double>(options.truncation, 16 * std::numeric_limits<T>::epsilon());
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
        set_constant(*this, k, constant);
        cutoffs[k] = static_cast<T>(mixture.weights[k] * truncation);
        if (!strips.empty()) set_precisions(*this, k, exact);
    });
}

AnyDensity make_density(const Mixture& mixture, Type arithmetic, DensityOptions options) {
    if (arithmetic == Type::float32) return Density<float>(mixture, options);
    return Density<double>(mixture, options);
}

Matrix<double> centres_of(const AnyDensity& density) {
    const auto convert = [](const auto& typed) { return copy_of<double>(typed.centres.view()); };
    return std::visit(convert, density);
}

void make_linear(AnyDensity& density, std::span<const double> heights, const Matrix<double>& slopes,
                 const Matrix<double>& means) {
    const auto convert = [&]<class T>(Density<T>& typed) {
        typed.is_linear = true;
        for (Index k = 0; k < typed.components(); ++k) {
            double constant = heights[k];
            for (Index d = 0; d < typed.dimensions(); ++d) {
                typed.whitening(k, d) = static_cast<T>(-2 * slopes(k, d));
                constant += slopes(k, d) * (typed.centres(k, d) - means(k, d));
            }
            set_constant(typed, k, constant);
        }
    };
    std::visit(convert, density);
}

}  // namespace latent::gmm
