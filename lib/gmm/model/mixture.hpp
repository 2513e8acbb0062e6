#pragma once

#include <optional>
#include <vector>

#include "base/callback.hpp"
#include "gmm/model/categories.hpp"
#include "gmm/model/covariance.hpp"
#include "math/random.hpp"
#include "math/record.hpp"

namespace latent::gmm {

/// A uniform component for outliers. Its density is 1 over the volume of a box, also outside it.
/// The levels of a categorical column are equally likely in it: see Categories.
struct Noise {
    /// log(weight · density) over the observed Gaussian columns of `row`; over all if it is empty.
    double log_density(std::span<const double> row = {}) const;

    double centre(Index d) const { return (low[d] + high[d]) / 2; }
    void serialize(auto& archive) { archive(weight, low, high); }

    double weight;
    std::vector<double> low;   ///< [D]
    std::vector<double> high;  ///< [D]
};

/// K Gaussians in D dimensions, and perhaps noise. All their weights add up to 1. A row has D
/// Gaussian values and then the codes of C categorical columns. Either D or C may be 0.
struct Mixture {
    Mixture() = default;
    Mixture(Covariance covariance_model, Index components, Index dimensions,
            std::span<const Index> levels = {});

    /// N(0, I).
    static Mixture standard(Index dimensions);

    Index components() const { return means.rows(); }
    Index dimensions() const { return means.columns(); }
    /// Of a row: D + C.
    Index width() const { return dimensions() + categories.columns(); }
    bool has_matrices() const { return gmm::has_matrices(model) && dimensions() > 0; }

    /// The covariance of a component, in a model that has matrices.
    MatrixView<double> matrix(Index k) { return {&covariances(k, 0), dimensions(), dimensions()}; }
    MatrixView<const double> matrix(Index k) const {
        return {&covariances(k, 0), dimensions(), dimensions()};
    }
    /// Where a column's variance lies in a row of `covariances`.
    Index diagonal(Index d) const { return has_matrices() ? d * (dimensions() + 1) : d; }
    double& variance(Index k, Index d) { return covariances(k, diagonal(d)); }
    double variance(Index k, Index d) const { return covariances(k, diagonal(d)); }

    /// The lower Cholesky factor of a component's covariance [D×D], or its standard deviations
    /// [1×D]. A NumericalError if the covariance is singular.
    Matrix<double> cholesky_factor(Index k) const;

    /// Its inverse W, with WᵀW = Σ⁻¹.
    Matrix<double> whitening(Index k) const;

    /// Whether Σ_k − factor · `other` is positive definite.
    bool exceeds(Index k, double factor, std::span<const double> other) const;

    /// Samples a row of width() values from component `k`, given its cholesky_factor().
    void draw(Index k, const Matrix<double>& lower, Random& random, std::span<double> out) const;

    Index free_parameters() const;

    /// Refuses weights and probabilities that are no distribution, and a covariance that is
    /// asymmetric or singular.
    void check() const;

    /// The given components, perhaps repeated, with their weights as they are.
    Mixture select(std::span<const Index> chosen) const;
    /// The marginal distribution of the given Gaussian columns and of all categorical ones.
    Mixture marginal(std::span<const Index> columns) const;
    /// Converts to the storage of another model, without imposing its constraints.
    Mixture as(Covariance other) const;
    /// Scales the weights so that they add up to 1.
    void normalise();

    void serialize(auto& archive) {
        archive(model, weights, means, covariances, categories, noise);
    }
    Record save() const;
    static Mixture load(const Record& record);

    Covariance model = Covariance::full;
    std::vector<double> weights;  ///< [K]
    Matrix<double> means;         ///< [K×D]
    Matrix<double> covariances;   ///< [K×D²] or [K×D]
    Categories categories;
    std::optional<Noise> noise;
};

/// Runs `work` for each component; in parallel if the covariances are large enough.
void for_each_component(const Mixture& mixture, Callback<void(Index k)> work);

}  // namespace latent::gmm
