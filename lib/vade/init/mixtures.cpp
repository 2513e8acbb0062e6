#include "vade/init/mixtures.hpp"

#include <cmath>

#include "gmm/fit.hpp"
#include "gmm/score/scorer.hpp"
#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "preprocess/row_hashes.hpp"

namespace latent::vade {
namespace {

using neighbors::Partition;

constexpr Index sample_rows = 5000;     // enough to fit a mixture, or 20 for each cluster
constexpr Index min_cluster_size = 10;  // for a usable variance
/// With fewer points for each dimension, any two sets are separated along some line.
constexpr Index min_points_per_dimension = 30;
constexpr double min_separation = 3;     // just above that of the halves of one Gaussian
constexpr double negligible_gain = 0.1;  // in nats per row

gmm::Fit quick_fit(const Rows& points, Index components, gmm::Covariance covariance, Index restarts,
                   Index seed) {
    Progress silent;
    const gmm::SearchOptions search{gmm::Init::k_means_plus_plus, restarts, 0, 100, 1e-4, seed};
    const gmm::FitOptions options{
        .components = {components}, .models = {covariance}, .search = search};
    return gmm::fit(embedding_table(points), {}, options, silent);
}

Partition predict(const gmm::Model& model, const Rows& points) {
    const gmm::Scorer scorer(model.mixture);
    Partition partition;
    for_each_block(*points, [&](Index /*first*/, const Array& block) {
        const auto clusters = scorer(model.collinear.free_part(block)).clusters;
        partition.insert(partition.end(), clusters.begin(), clusters.end());
    });
    neighbors::renumber_by_size(partition);
    return partition;
}

}  // namespace

Partition mixture_partition(const Matrix<float>& points, Index components,
                            gmm::Covariance covariance, Index seed) {
    const Rows all = rows_of(Array::of(points.view()));
    components = std::ssize(distinct_rows(*all, components));
    if (components == 1) return Partition(points.rows());
    return predict(quick_fit(all, components, covariance, 1, seed).model, all);
}

double separation(MatrixView<const float> points, const Partition& partition, Index clusters) {
    const auto sizes = neighbors::cluster_sizes(partition);
    if (clusters < 2 || std::ssize(sizes) < clusters || std::ranges::min(sizes) < min_cluster_size)
        return 0;
    Matrix<double> means(clusters, points.columns);
    Matrix<double> residuals = copy_of<double>(points);
    auto m = as_eigen(means);
    auto r = as_eigen(residuals);
    for (Index i = 0; i < points.rows; ++i)
        m.row(partition[i]) += r.row(i) / static_cast<double>(sizes[partition[i]]);
    for (Index i = 0; i < points.rows; ++i) r.row(i) -= m.row(partition[i]);

    // After whitening by the pooled covariance, Fisher's discriminant joins the two means.
    Matrix<double> whitening = cross_product(residuals);
    const double ridge = 1e-6 * std::ranges::max(whitening.values()) + 1e-100;
    as_eigen(whitening).diagonal().array() += ridge;
    if (!cholesky(whitening)) return 0;
    invert_lower(whitening);
    transform_rows(whitening, means);
    transform_rows(whitening, residuals);

    Matrix<double> variances(clusters, clusters);  // of a towards b, times their squared distance
    for (Index i = 0; i < points.rows; ++i) {
        const Index a = partition[i];
        for (Index b = 0; b < clusters; ++b)
            variances(a, b) +=
                std::pow(r.row(i).dot(m.row(b) - m.row(a)), 2) / static_cast<double>(sizes[a] - 1);
    }
    double least = HUGE_VAL;
    for (Index a = 0; a < clusters; ++a) {
        for (Index b = 0; b < a; ++b) {
            const double deviations = std::sqrt(variances(a, b)) + std::sqrt(variances(b, a));
            least =
                std::min(least, 2 * (m.row(a) - m.row(b)).squaredNorm() / (deviations + 1e-300));
        }
    }
    return least;
}

std::optional<WellSeparated> well_separated_clusters(const Matrix<float>& pca, Index clusters,
                                                     Index seed) {
    const auto leading = pca.view().column_range(
        0, std::clamp<Index>(pca.rows() / min_points_per_dimension, 1, pca.columns()));
    const Rows all = rows_of(Array::of(leading));
    const auto chosen =
        Random(seed, "plain").subset(leading.rows, std::max<Index>(sample_rows, 20 * clusters));
    const Rows sample = rows_of(gathered(*all, chosen));
    const Index finer = 2 * clusters + 2;
    if (std::ssize(distinct_rows(*sample, finer)) < finer) return {};

    constexpr auto bic = gmm::Criterion::bic;
    WellSeparated most_separated;
    WellSeparated best_by_bic;
    std::optional<gmm::Fit> best;
    for (const auto covariance :
         {gmm::Covariance::tied, gmm::Covariance::full, gmm::Covariance::spherical}) {
        const gmm::Fit fit = quick_fit(sample, clusters, covariance, 8, seed);
        WellSeparated found{predict(fit.model, all)};
        found.separation = separation(leading, found.partition, clusters);
        if (found.separation > most_separated.separation) most_separated = found;
        if (best && best->criterion(bic) <= fit.criterion(bic)) continue;
        best = fit;
        best_by_bic = found;
    }
    if (most_separated.separation > clear_separation) return most_separated;
    if (best_by_bic.separation < min_separation) return {};
    const gmm::Fit finer_fit = quick_fit(sample, finer, best.value().model.mixture.model, 2, seed);
    // The extra parameters are not penalised: in many dimensions that would hide a real gain.
    const double gain =
        (finer_fit.best().log_likelihood - best->best().log_likelihood) / best->total_weight;
    if (std::abs(gain) < negligible_gain) return best_by_bic;
    return {};
}

}  // namespace latent::vade
