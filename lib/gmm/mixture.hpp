#pragma once

#include <vector>

#include "math/record.hpp"

namespace latent::gmm {

enum class Covariance { full, tied, diag, spherical };

inline Strings names(Covariance /*tag*/) {
    return {"full", "tied", "diag", "spherical"};
}

/// Whether the model keeps D×D matrices, or only their diagonals. Only the update step needs to
/// know more about a model than this.
constexpr bool has_matrices(Covariance model) {
    return model == Covariance::full || model == Covariance::tied;
}

/// K Gaussians in D dimensions.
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

    Index free_parameters() const;

    /// Refuses a weight that is not positive and a singular covariance, naming the component.
    void check() const;

    /// Component `k` becomes a copy of component `from` of `source`.
    void copy_component(Index k, const Mixture& source, Index from);

    Record save() const;
    static Mixture load(const Record& record);

    Covariance model = Covariance::full;
    std::vector<double> weights;  ///< [K]
    Matrix<double> means;         ///< [K×D]
    Matrix<double> covariances;   ///< [K×D²] or [K×D]
};

}  // namespace latent::gmm
