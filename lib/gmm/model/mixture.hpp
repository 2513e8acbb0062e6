#pragma once

#include <optional>
#include <vector>

#include "base/callback.hpp"
#include "gmm/model/covariance.hpp"
#include "math/random.hpp"
#include "math/record.hpp"

namespace latent::gmm {

/// A component of constant density, for outliers: 1 over the volume of a box, also outside it.
struct Noise {
    /// Of its weight times its density, over the columns in which `row` has no gap; or over all.
    double log_density(std::span<const double> row = {}) const;

    double centre(Index d) const { return (low[d] + high[d]) / 2; }
    void serialize(auto& archive) { archive(weight, low, high); }

    double weight;
    std::vector<double> low;   ///< [D]
    std::vector<double> high;  ///< [D]
};

/// K Gaussians in D dimensions, and perhaps noise. All their weights add up to 1.
struct Mixture {
    Mixture() = default;
    Mixture(Covariance covariance_model, Index components, Index dimensions);

    /// N(0, I).
    static Mixture standard(Index dimensions);

    Index components() const { return means.rows(); }
    Index dimensions() const { return means.columns(); }
    bool has_matrices() const { return gmm::has_matrices(model); }

    /// The covariance of a component, in a model that has matrices.
    MatrixView<double> matrix(Index k) { return {&covariances(k, 0), dimensions(), dimensions()}; }
    MatrixView<const double> matrix(Index k) const {
        return {&covariances(k, 0), dimensions(), dimensions()};
    }
    double& variance(Index k, Index d) {
        return covariances(k, has_matrices() ? d * (dimensions() + 1) : d);
    }
    double variance(Index k, Index d) const {
        return covariances(k, has_matrices() ? d * (dimensions() + 1) : d);
    }

    /// The lower triangular root of a component's covariance [D×D], or its deviations [1×D].
    /// An Error if the covariance is singular.
    Matrix<double> root(Index k) const;

    /// The inverse of a component's covariance, in a model that has matrices.
    Matrix<double> precision(Index k) const;

    /// Whether the covariance of component `k` is above that `part` of `other` in every direction.
    bool exceeds(Index k, double part, std::span<const double> other) const;

    /// A point of component `k`, given its root().
    void draw(Index k, const Matrix<double>& root, Random& random, std::span<double> out) const;

    Index free_parameters() const;

    /// Refuses a weight that is not positive, and a covariance that is asymmetric or singular.
    void check() const;

    /// The given components, perhaps repeated, with their weights as they are.
    Mixture select(std::span<const Index> chosen) const;
    /// The same over the given columns alone.
    Mixture marginal(std::span<const Index> columns) const;
    /// In the storage of another model. The covariances do not yet obey it.
    Mixture as(Covariance other) const;
    /// The mean covariance, as a row of `covariances`.
    std::vector<double> pooled() const;
    /// Scales the weights so that they add up to 1.
    void normalise();

    void serialize(auto& archive) { archive(model, weights, means, covariances, noise); }
    Record save() const;
    static Mixture load(const Record& record);

    Covariance model = Covariance::full;
    std::vector<double> weights;  ///< [K]
    Matrix<double> means;         ///< [K×D]
    Matrix<double> covariances;   ///< [K×D²] or [K×D]
    std::optional<Noise> noise;
};

/// Side by side, where the covariances are large enough for that to pay.
void for_each_component(const Mixture& mixture, Callback<void(Index k)> work);

}  // namespace latent::gmm
