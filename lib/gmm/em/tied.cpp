#include "gmm/em/tied.hpp"

#include <cmath>
#include <numbers>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"

namespace latent::gmm {
namespace {

// With fewer, the two sums cost more than the general one.
constexpr Index min_tied_dimensions = 8;
constexpr Index min_tied_components = 3;

/// The factor by which cancellation may multiply rounding errors: up to 1e-4 of a row's terms in
/// float32, and 1e-10 in float64.
double max_cancellation(Type arithmetic) {
    return arithmetic == Type::float32 ? 1e3 : 1e6;
}

bool suits_tied_form(const Mixture& mixture) {
    return mixture.model == Covariance::tied && mixture.dimensions() >= min_tied_dimensions &&
           mixture.components() >= min_tied_components && !mixture.noise &&
           mixture.categories.empty();
}

}  // namespace

std::optional<TiedDensity> TiedDensity::of(const Mixture& mixture, Type arithmetic,
                                           DensityOptions options) {
    if (options.incomplete || !suits_tied_form(mixture)) return {};
    Mixture single(Covariance::full, 1, mixture.dimensions());
    as_eigen(single.covariances) = as_eigen(mean_row(mixture.covariances, mixture.weights));
    single.weights = {1};
    as_eigen(single.means) = as_eigen(mean_row(mixture.means, mixture.weights));
    AnyDensity whole = make_density(single, arithmetic);
    const Matrix<double> whitening = single.whitening(0);
    Matrix<double> precision = cross_product(whitening);
    Matrix<double> offsets = mixture.means;
    as_eigen(offsets).rowwise() -= as_eigen(centres_of(whole)).row(0);

    // Errors in the total scatter grow by about this factor in the pooled one.
    const double cancellation =
        1 + (as_eigen(offsets).cwiseAbs2() * as_eigen(precision).diagonal()).maxCoeff();
    if (!(cancellation < max_cancellation(arithmetic))) return {};

    const Matrix<double> slopes = product(offsets, precision);
    std::vector<double> heights(mixture.components());
    for (Index k = 0; k < mixture.components(); ++k)
        heights[k] = std::log(mixture.weights[k]) + dot(slopes.row(k), offsets.row(k)) / 2;
    AnyDensity discriminants =
        make_density(mixture.as(Covariance::diag), arithmetic, {options.truncation / cancellation});
    make_linear(discriminants, heights, slopes, mixture.means);
    const double log_peak =
        (as_eigen(whitening).diagonal() / std::sqrt(2 * std::numbers::pi)).array().log().sum();
    return TiedDensity{std::move(discriminants), std::move(whole), std::move(precision), log_peak};
}

std::array<SufficientStats, 2> TiedDensity::zero_stats() const {
    const Index components = centres_of(discriminants).rows();
    return {SufficientStats(Mixture(Covariance::diag, components, precision.rows())),
            SufficientStats(Mixture(Covariance::full, 1, precision.rows()))};
}

SufficientStats TiedDensity::combine(SufficientStats linear, const SufficientStats& total) const {
    const Index width = precision.rows();
    const double rows = total.mass[0];
    const MatrixView<const double> lower{&total.squares(0, 0), width, width};
    Eigen::MatrixXd scatter = as_eigen(lower).selfadjointView<Eigen::Lower>();
    linear.log_likelihood += rows * log_peak - scatter.cwiseProduct(as_eigen(precision)).sum() / 2;

    Matrix<double> shifts = linear.sums;  // from the centres to the new means
    Matrix<double> between = centres_of(discriminants);
    as_eigen(between).rowwise() -= as_eigen(centres_of(whole)).row(0);
    for (Index k = 0; k < shifts.rows(); ++k) {
        if (linear.mass[k] > 0) as_eigen(shifts.row(k)) /= linear.mass[k];
        as_eigen(between.row(k)) += as_eigen(shifts.row(k));
        as_eigen(between.row(k)) *= std::sqrt(linear.mass[k]);
    }
    scatter -= as_eigen(cross_product(between));

    linear.squares = {shifts.rows(), width * width};
    for (Index k = 0; k < shifts.rows(); ++k) {
        const auto shift = as_eigen(shifts.row(k));
        as_eigen(MatrixView<double>{&linear.squares(k, 0), width, width}) =
            linear.mass[k] * (scatter / rows + shift.transpose().lazyProduct(shift));
    }
    return linear;
}

}  // namespace latent::gmm
