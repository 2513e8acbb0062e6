// Each orientation gives the components their axes. Volume and shape then depend only on the
// spreads [K×D]: the variances along those axes.
#include "gmm/em/constraints.hpp"

#include <cmath>
#include <numeric>

#include "math/linear_algebra.hpp"

namespace latent::gmm {
namespace {

using Weights = std::span<const double>;

constexpr Index most_rounds = 10;
constexpr double tiny = 1e-250;

double mean_of(std::span<const double> values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

void set_scaled(std::span<double> to, double factor, std::span<const double> from) {
    std::ranges::transform(from, to.begin(), [&](double value) { return factor * value; });
}

void pool(MatrixView<double> rows, Weights weights) {
    const auto mean = mean_row(rows, weights);
    for (Index k = 0; k < rows.rows; ++k) std::ranges::copy(mean, rows.row(k).begin());
}

/// Scales each row from its own volume to the mean volume.
void equalise(MatrixView<double> rows, Weights weights, std::span<const double> volumes) {
    const double common = mean_row({volumes.data(), rows.rows, 1}, weights)[0];
    for (Index k = 0; k < rows.rows; ++k) set_scaled(rows.row(k), common / volumes[k], rows.row(k));
}

/// Makes the rows λ_k·C, by turns C = Σ π_k·S_k/λ_k and λ_k = tr(S_k·C⁻¹)/D. `invert` says whether
/// it could invert its argument.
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
    for (Index round = 0; round < most_rounds && change > 1e-6; ++round) {
        std::ranges::fill(common, 0);
        for (Index k = 0; k < rows.rows; ++k)
            add_scaled(common, weights[k] / total / volumes[k], rows.row(k));
        auto inverse = common;
        if (!invert(inverse)) break;
        change = 0;
        for (Index k = 0; k < rows.rows; ++k) {
            const double volume = dot(rows.row(k), inverse) / static_cast<double>(width);
            const double ratio = std::max(volume / volumes[k], 1e-6);
            change = std::max(change, std::abs(ratio - 1));
            volumes[k] *= ratio;
        }
    }
    for (Index k = 0; k < rows.rows; ++k) set_scaled(rows.row(k), volumes[k], common);
}

void constrain_spreads(MatrixView<double> spreads, Weights weights, const Mixture& previous,
                       Form form) {
    for (Index k = 0; k < spreads.rows; ++k) {
        for (double& spread : spreads.row(k)) spread = std::max(spread, tiny);
        if (form.shape == Sharing::identity)
            std::ranges::fill(spreads.row(k), mean_of(spreads.row(k)));
    }
    if (form.volume == Sharing::equal && form.shape == Sharing::variable) {
        std::vector<double> volumes(spreads.rows);
        for (Index k = 0; k < spreads.rows; ++k) {
            for (const double spread : spreads.row(k)) volumes[k] += std::log(spread);
            volumes[k] = std::exp(volumes[k] / static_cast<double>(spreads.columns));
        }
        equalise(spreads, weights, volumes);
    } else if (form.volume == Sharing::equal) {
        pool(spreads, weights);
    } else if (form.shape == Sharing::equal) {
        make_proportional(spreads, weights, previous, [](std::vector<double>& shape) {
            for (double& value : shape) value = 1 / std::max(value, tiny);
            return true;
        });
    }
}

/// out = axesᵀ · diag(spreads) · axes
void compose(Matrix<double> axes, std::span<const double> spreads, std::span<double> out) {
    for (Index d = 0; d < axes.rows(); ++d)
        set_scaled(axes.row(d), std::sqrt(spreads[d]), axes.row(d));
    std::ranges::copy(cross_product(axes).values(), out.begin());
}

/// Each component keeps its own axes, and the spreads are matched in order of size.
void constrain_on_own_axes(Mixture& mixture, const Mixture& previous, Form form) {
    Matrix<double> spreads(mixture.components(), mixture.dimensions());
    for_each_component(mixture, [&](Index k) {
        std::ranges::copy(eigen_decompose(mixture.matrix(k)), spreads.row(k).begin());
    });
    constrain_spreads(spreads, mixture.weights, previous, form);
    for_each_component(mixture, [&](Index k) {
        compose(copy_of<double>(mixture.matrix(k)), spreads.row(k), mixture.covariances.row(k));
    });
}

void turn_rows(MatrixView<double> matrix, Index i, Index j, double cosine, double sine) {
    for (Index d = 0; d < matrix.columns; ++d) {
        const double first = matrix(i, d);
        matrix(i, d) = cosine * first + sine * matrix(j, d);
        matrix(j, d) = cosine * matrix(j, d) - sine * first;
    }
}

/// Turns each pair of common axes by the angle θ that is best for the given spreads. `turned` holds
/// the covariances T in those axes. The cost Σ π·tr(T/spreads) is a constant plus
/// p·cos 2θ + q·sin 2θ. Gives its fall.
double turn_axes(Matrix<double>& axes, Mixture& turned, const Matrix<double>& spreads) {
    double fall = 0;
    for (Index i = 0; i < axes.rows(); ++i) {
        for (Index j = 0; j < i; ++j) {
            double p = 0;
            double q = 0;
            for (Index k = 0; k < turned.components(); ++k) {
                const double contrast = turned.weights[k] * (1 / spreads(k, i) - 1 / spreads(k, j));
                p += contrast * (turned.variance(k, i) - turned.variance(k, j)) / 2;
                q += contrast * turned.matrix(k)(i, j);
            }
            fall += p + std::hypot(p, q);
            const double angle = q == 0 ? 0 : std::atan2(-q, -p) / 2;
            const double cosine = std::cos(angle);
            const double sine = std::sin(angle);
            turn_rows(axes, i, j, cosine, sine);
            for (Index k = 0; k < turned.components(); ++k) {
                const auto matrix = turned.matrix(k);
                turn_rows(matrix, i, j, cosine, sine);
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
    return fall;
}

void constrain_on_common_axes(Mixture& mixture, const Mixture& previous, Form form) {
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
        std::ranges::copy(
            product(product(axes, mixture.matrix(k)), axes, Transpose::right).values(),
            mixture.covariances.row(k).begin());
    });

    Matrix<double> spreads(mixture.components(), width);
    const auto find_spreads = [&] {
        for (Index k = 0; k < mixture.components(); ++k) {
            for (Index d = 0; d < width; ++d) spreads(k, d) = mixture.variance(k, d);
        }
        constrain_spreads(spreads, mixture.weights, previous, form);
    };
    find_spreads();
    double enough = 1e-11;
    for (Index round = 0; round < most_rounds; ++round) {
        const double fall = turn_axes(axes, mixture, spreads);
        find_spreads();
        if (fall < enough) break;
        enough = std::max(enough, fall / 30);
    }
    for_each_component(mixture,
                       [&](Index k) { compose(axes, spreads.row(k), mixture.covariances.row(k)); });
}

/// A singular matrix counts as having next to no volume.
double volume_of(Matrix<double> covariance) {
    if (!cholesky(covariance)) return tiny;
    double log_determinant = 0;
    for (Index d = 0; d < covariance.rows(); ++d) log_determinant += 2 * std::log(covariance(d, d));
    return std::exp(log_determinant / static_cast<double>(covariance.rows()));
}

}  // namespace

void constrain(Mixture& mixture, const Mixture& previous) {
    const Index width = mixture.dimensions();
    const Form form = form_of(mixture.model);
    if (form.orientation == Sharing::identity)
        return constrain_spreads(mixture.covariances, mixture.weights, previous, form);
    if (mixture.model == Covariance::vvv || mixture.components() == 1) return;
    if (mixture.model == Covariance::eee) return pool(mixture.covariances, mixture.weights);
    if (mixture.model == Covariance::evv) {
        std::vector<double> volumes(mixture.components());
        for_each_component(
            mixture, [&](Index k) { volumes[k] = volume_of(copy_of<double>(mixture.matrix(k))); });
        return equalise(mixture.covariances, mixture.weights, volumes);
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
    if (form.orientation == Sharing::variable)
        return constrain_on_own_axes(mixture, previous, form);
    constrain_on_common_axes(mixture, previous, form);
}

}  // namespace latent::gmm
