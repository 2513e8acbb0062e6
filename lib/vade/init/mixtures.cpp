#include "vade/init/mixtures.hpp"

#include <cmath>

#include "gmm/fit.hpp"
#include "gmm/score/scorer.hpp"
#include "math/linear_algebra.hpp"

namespace latent::vade {
namespace {

using neighbors::Partition;

gmm::Fit fit_briefly(const Rows& points, Index components, gmm::Covariance covariance,
                     Index restarts, Index seed) {
    Progress silent;
    const gmm::SearchOptions search{gmm::Init::k_means_plus_plus, restarts, 0, 100, 1e-4, seed};

    const gmm::FitOptions options{
        .components = {components}, .models = {covariance}, .search = search};
    return gmm::fit(embedding_table(points), {}, options, silent);
}

double bic(const gmm::Fit& fit) {
    return measure(gmm::Criterion::bic, fit.best(), fit.total);
}

Partition assign(const gmm::Model& model, const Rows& points) {
    const gmm::Scorer scorer(model.mixture);
    Partition partition;
    for_each_block(*points, [&](Index /*first*/, const Array& block) {
        const auto clusters = scorer(model.collinear.free_part(block)).clusters;
        partition.insert(partition.end(), clusters.begin(), clusters.end());
    });
    neighbors::renumber(partition);
    return partition;
}

}  // namespace

Partition mixture_partition(const Matrix<float>& points, Index components,
                            gmm::Covariance covariance, Index seed) {
    const Rows all = rows_of(Array::of(points.view()));
    components = std::ssize(distinct_rows(*all, components));
    if (components == 1) return Partition(points.rows());
    return assign(fit_briefly(all, components, covariance, 1, seed).model, all);
}

double separation(MatrixView<const float> points, const Partition& partition, Index clusters) {
    const auto sizes = neighbors::group_sizes(partition);
    if (clusters < 2 || std::ssize(sizes) < clusters || std::ranges::min(sizes) < 10) return 0;
    const Index width = points.columns;
    Matrix<double> means(clusters, width);
    Matrix<double> offsets = Array::of(points).to_matrix();
    for (Index i = 0; i < points.rows; ++i) {
        for (Index j = 0; j < width; ++j)
            means(partition[i], j) += offsets(i, j) / static_cast<double>(sizes[partition[i]]);
    }
    for (Index i = 0; i < points.rows; ++i) {
        for (Index j = 0; j < width; ++j) offsets(i, j) -= means(partition[i], j);
    }

    // Once the pooled covariance is made round, Fisher's line is the one through the two means.
    Matrix<double> whitening = cross_product(offsets);
    const double ridge = 1e-6 * std::ranges::max(whitening.values()) + 1e-100;
    for (Index j = 0; j < width; ++j) whitening(j, j) += ridge;
    if (!cholesky(whitening)) return 0;
    invert_lower(whitening);
    transform_rows(whitening, means);
    transform_rows(whitening, offsets);

    Matrix<double> spreads(clusters, clusters);  // of cluster a, times the distance, towards b
    for (Index i = 0; i < points.rows; ++i) {
        const Index a = partition[i];
        for (Index b = 0; b < clusters; ++b) {
            double along = 0;
            for (Index j = 0; j < width; ++j) along += offsets(i, j) * (means(b, j) - means(a, j));
            spreads(a, b) += along * along / static_cast<double>(sizes[a] - 1);
        }
    }
    double least = HUGE_VAL;
    for (Index a = 0; a < clusters; ++a) {
        for (Index b = 0; b < a; ++b) {
            double square = 0;
            for (Index j = 0; j < width; ++j) square += std::pow(means(a, j) - means(b, j), 2);
            least = std::min(
                least, 2 * square / (std::sqrt(spreads(a, b)) + std::sqrt(spreads(b, a)) + 1e-300));
        }
    }
    return least;
}

std::optional<WellSeparated> well_separated_clusters(const Matrix<float>& components,
                                                     Index clusters, Index seed) {
    // With few points for each dimension, any two sets lie apart along some line.
    const auto leading = components.view().column_range(
        0, std::clamp<Index>(components.rows() / 30, 1, components.columns()));
    const Rows all = rows_of(Array::of(leading));
    const auto chosen =
        Random(seed, "plain").subset(leading.rows, std::max<Index>(5000, 20 * clusters));
    const Rows some = rows_of(gathered(*all, chosen));
    const Index finer = 2 * clusters + 2;
    if (std::ssize(distinct_rows(*some, finer)) < finer) return {};

    WellSeparated widest;
    WellSeparated likeliest;
    std::optional<gmm::Fit> best;
    for (const auto covariance :
         {gmm::Covariance::tied, gmm::Covariance::full, gmm::Covariance::spherical}) {
        const gmm::Fit fit = fit_briefly(some, clusters, covariance, 8, seed);
        WellSeparated plain{assign(fit.model, all)};
        plain.separation = separation(leading, plain.partition, clusters);
        if (plain.separation > widest.separation) widest = plain;
        if (best && bic(*best) <= bic(fit)) continue;
        best = fit;
        likeliest = plain;
    }
    if (widest.separation > far_apart) return widest;
    if (likeliest.separation < 3) return {};
    const gmm::Fit finer_fit = fit_briefly(some, finer, best.value().model.mixture.model, 2, seed);
    // No allowance is made for its further parameters: in many dimensions that would hide a real
    // gain.
    const double gain =
        (finer_fit.best().log_likelihood - best->best().log_likelihood) / best->total;
    if (std::abs(gain) < 0.1) return likeliest;
    return {};
}

}  // namespace latent::vade
