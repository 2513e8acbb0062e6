// The orientation fixes the axes; volume and shape depend only on the variances [K×D] along them.
#include "gmm/em/m_step.hpp"

#include <cmath>
#include <numeric>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"

namespace latent::gmm {
namespace {

using Weights = std::span<const double>;

constexpr Index max_inner_iterations = 10;
constexpr Index max_rotations = 1250;  // in an M-step, unless a single sweep has more
constexpr double tiny = 1e-250;  // replaces a zero variance or volume, so that ratios stay finite
constexpr double volume_tolerance = 1e-6;  // the relative change at which volumes have converged
constexpr double min_volume_ratio = 1e-6;  // between iterations; keeps volumes positive

void pool(MatrixView<double> rows, Weights weights) {
    as_eigen(rows).rowwise() = as_eigen(mean_row(rows, weights));
}

/// Scales each row from its own volume to the mean volume.
void equalise_volumes(MatrixView<double> rows, Weights weights, std::span<const double> volumes) {
    const double common = mean_row({volumes.data(), rows.rows, 1}, weights)[0];
    for (Index k = 0; k < rows.rows; ++k) as_eigen(rows.row(k)) *= common / volumes[k];
}

/// Makes the rows λ_k·C, by alternating C = Σ π_k·S_k/λ_k and λ_k = tr(S_k·C⁻¹)/D. `invert` returns
/// whether its argument was invertible.
void make_proportional(MatrixView<double> rows, Weights weights, const Mixture& previous,
                       Callback<bool(std::vector<double>&)> invert) {
    const Index width = previous.dimensions();
    std::vector<double> volumes(rows.rows);
    for (Index k = 0; k < rows.rows; ++k) {
        for (Index d = 0; d < width; ++d) volumes[k] += previous.variance(k, d);
    }
    const double total = std::reduce(weights.begin(), weights.end());
    std::vector<double> common(rows.columns);
    double change = 1;
    for (Index round = 0; round < max_inner_iterations && change > volume_tolerance; ++round) {
        std::ranges::fill(common, 0);
        for (Index k = 0; k < rows.rows; ++k)
            add_scaled(common, weights[k] / total / volumes[k], rows.row(k));
        auto inverse = common;
        if (!invert(inverse)) break;
        change = 0;
        for (Index k = 0; k < rows.rows; ++k) {
            const double volume = dot(rows.row(k), inverse) / static_cast<double>(width);
            const double ratio = std::max(volume / volumes[k], min_volume_ratio);
            change = std::max(change, std::abs(ratio - 1));
            volumes[k] *= ratio;
        }
    }
    as_eigen(rows).noalias() = as_eigen(volumes).transpose() * as_eigen(common);
}

void constrain_volume_and_shape(MatrixView<double> variances, Weights weights,
                                const Mixture& previous, CovarianceStructure structure) {
    auto values = as_eigen(variances).array();
    values = values.max(tiny);
    if (structure.shape == Sharing::identity) values.colwise() = values.rowwise().mean().eval();
    if (structure.volume == Sharing::equal && structure.shape == Sharing::variable) {
        std::vector<double> volumes(variances.rows);
        as_eigen(volumes) = values.log().rowwise().mean().exp().transpose();
        equalise_volumes(variances, weights, volumes);
    } else if (structure.volume == Sharing::equal) {
        pool(variances, weights);
    } else if (structure.shape == Sharing::equal) {
        make_proportional(variances, weights, previous, [](std::vector<double>& shape) {
            for (double& value : shape) value = 1 / std::max(value, tiny);
            return true;
        });
    }
}

/// out = axesᵀ · diag(variances) · axes
void compose(Matrix<double> axes, std::span<const double> variances, std::span<double> out) {
    as_eigen(axes).array().colwise() *= as_eigen(variances).array().sqrt().transpose();
    std::ranges::copy(cross_product(axes).values(), out.begin());
}

/// Each component keeps its own axes, and the eigenvalues are matched in order of size.
void constrain_with_own_orientation(Mixture& mixture, const Mixture& previous,
                                    CovarianceStructure structure) {
    Matrix<double> variances(mixture.components(), mixture.dimensions());
    for_each_component(mixture, [&](Index k) {
        std::ranges::copy(eigen_decompose(mixture.matrix(k)), variances.row(k).begin());
    });
    constrain_volume_and_shape(variances, mixture.weights, previous, structure);
    for_each_component(mixture, [&](Index k) {
        compose(copy_of<double>(mixture.matrix(k)), variances.row(k), mixture.covariances.row(k));
    });
}

void rotate_rows(MatrixView<double> matrix, Index i, Index j, double cosine, double sine) {
    for (Index d = 0; d < matrix.columns; ++d) {
        const double first = matrix(i, d);
        matrix(i, d) = cosine * first + sine * matrix(j, d);
        matrix(j, d) = cosine * matrix(j, d) - sine * first;
    }
}

/// One sweep of Jacobi rotations: each pair of common axes is rotated by the angle θ that minimises
/// Σ π·tr(T/variances) = constant + p·cos 2θ + q·sin 2θ, where `rotated` holds the covariances T in
/// those axes. Returns the decrease of that cost.
double rotate_axes(Matrix<double>& axes, Mixture& rotated, const Matrix<double>& variances) {
    double decrease = 0;
    for (Index i = 0; i < axes.rows(); ++i) {
        for (Index j = 0; j < i; ++j) {
            double p = 0;
            double q = 0;
            for (Index k = 0; k < rotated.components(); ++k) {
                const double contrast =
                    rotated.weights[k] * (1 / variances(k, i) - 1 / variances(k, j));
                p += contrast * (rotated.variance(k, i) - rotated.variance(k, j)) / 2;
                q += contrast * rotated.matrix(k)(i, j);
            }
            decrease += p + std::hypot(p, q);
            const double angle = q == 0 ? 0 : std::atan2(-q, -p) / 2;
            const double cosine = std::cos(angle);
            const double sine = std::sin(angle);
            rotate_rows(axes, i, j, cosine, sine);
            for (Index k = 0; k < rotated.components(); ++k) {
                const auto matrix = rotated.matrix(k);
                rotate_rows(matrix, i, j, cosine, sine);
                const double ii = cosine * matrix(i, i) + sine * matrix(i, j);
                const double jj = cosine * matrix(j, j) - sine * matrix(j, i);
                const double ij = cosine * matrix(i, j) - sine * matrix(i, i);
                for (Index d = 0; d < matrix.rows; ++d) {
                    matrix(d, i) = matrix(i, d);
                    matrix(d, j) = matrix(j, d);
                }
                matrix(i, i) = ii;
                matrix(j, j) = jj;
                matrix(i, j) = matrix(j, i) = ij;
            }
        }
    }
    return decrease;
}

void constrain_with_common_orientation(Mixture& mixture, const Mixture& previous,
                                       CovarianceStructure structure) {
    // The previous axes are the eigenvectors of any blend of the previous covariances. An uneven
    // blend keeps crossed components from adding up to a sphere.
    const Index width = mixture.dimensions();
    std::vector<double> blend(mixture.components());
    for (Index k = 0; k < mixture.components(); ++k)
        blend[k] = previous.weights[k] * std::log(k + 2);
    auto axes = copy_of<double>(
        MatrixView<const double>{mean_row(previous.covariances, blend).data(), width, width});
    eigen_decompose(axes);
    for_each_component(mixture, [&](Index k) {
        const Matrix<double> half = product(axes, mixture.matrix(k));
        as_eigen(mixture.matrix(k)) = as_eigen(product(half, axes, Transpose::right));
    });

    Matrix<double> variances(mixture.components(), width);
    const auto update_variances = [&] {
        for (Index k = 0; k < mixture.components(); ++k) {
            for (Index d = 0; d < width; ++d) variances(k, d) = mixture.variance(k, d);
        }
        constrain_volume_and_shape(variances, mixture.weights, previous, structure);
    };
    update_variances();
    double tolerance = 1e-11;  // raised below: the next M-step goes on where this one stops
    const Index sweeps =
        std::clamp<Index>(2 * max_rotations / (width * width), 1, max_inner_iterations);
    for (Index round = 0; round < sweeps; ++round) {
        const double decrease = rotate_axes(axes, mixture, variances);
        update_variances();
        if (decrease < tolerance) break;
        tolerance = std::max(tolerance, decrease / 30);
    }
    for_each_component(
        mixture, [&](Index k) { compose(axes, variances.row(k), mixture.covariances.row(k)); });
}

/// A singular matrix counts as having next to no volume.
double volume_of(Matrix<double> covariance) {
    if (!cholesky(covariance)) return tiny;
    return std::exp(2 * as_eigen(covariance).diagonal().array().log().mean());
}

void constrain_covariances(Mixture& mixture, const Mixture& previous) {
    const Index width = mixture.dimensions();
    const CovarianceStructure structure = structure_of(mixture.model);
    if (structure.orientation == Sharing::identity)
        return constrain_volume_and_shape(mixture.covariances, mixture.weights, previous,
                                          structure);
    if (mixture.model == Covariance::vvv || mixture.components() == 1) return;
    if (mixture.model == Covariance::eee) return pool(mixture.covariances, mixture.weights);
    if (mixture.model == Covariance::evv) {
        std::vector<double> volumes(mixture.components());
        for_each_component(
            mixture, [&](Index k) { volumes[k] = volume_of(copy_of<double>(mixture.matrix(k))); });
        return equalise_volumes(mixture.covariances, mixture.weights, volumes);
    }
    if (mixture.model == Covariance::vee) {
        return make_proportional(
            mixture.covariances, mixture.weights, previous, [&](std::vector<double>& shape) {
                const MatrixView<double> matrix{shape.data(), width, width};
                if (!cholesky(matrix)) return false;
                invert_lower(matrix);
                std::ranges::copy(cross_product(matrix).values(), shape.begin());
                return true;
            });
    }
    if (structure.orientation == Sharing::variable)
        return constrain_with_own_orientation(mixture, previous, structure);
    constrain_with_common_orientation(mixture, previous, structure);
}

}  // namespace

ConstrainedMixture project_to_constraints(Mixture mixture, const Mixture& previous,
                                          const VarianceFloor& floor, Type arithmetic) {
    std::vector<FloorStatus> statuses(mixture.components());
    const auto raise = [&](Index k) {
        const FloorStatus status = raise_to_floor(mixture, k, floor, arithmetic);
        if (status.raised) statuses[k] = status;
    };
    mixture.normalise();
    mixture.categories.normalise();
    if (mixture.dimensions() == 0) return {std::move(mixture), std::move(statuses)};
    // Equal volumes would stretch a singular component without bound.
    const CovarianceStructure structure = structure_of(mixture.model);
    if (structure.volume == Sharing::equal && structure.shape == Sharing::variable)
        for_each_component(mixture, raise);
    constrain_covariances(mixture, previous);
    for_each_component(mixture, raise);
    return {std::move(mixture), std::move(statuses)};
}

}  // namespace latent::gmm
