// Foreign rows are those of classes that the table lacks. One row says little, but the mean of a
// cluster can be compared with how well the attributes predict the means of the seen classes.
#include "zsl/transductive/update.hpp"

#include <cmath>

#include "checkpoint/scope.hpp"
#include "math/eigen.hpp"
#include "math/stats/k_means.hpp"
#include "table/views.hpp"
#include "zsl/transductive/em.hpp"

namespace latent::zsl {
namespace {

/// Each candidate may be split in two, and foreign classes still have clusters of their own.
constexpr Index spare_clusters = 8;
constexpr Index least_cluster_rows = 10;
/// A cluster may lie as far from a candidate as this share of the seen classes from their
/// predictions.
constexpr double share_of_classes = 0.95;
/// How much more of the means' variance the attributes may leave than for the seen classes.
constexpr double most_excess_error = 1.3;

/// The squared distance of each seen class from its leave-one-out prediction.
Eigen::VectorXd prediction_errors(const Prior& prior, const ClassRegression& regression) {
    const Matrix<double> means = take(prior.statistics.mean, prior.seen_classes());
    const auto predicted = as_eigen(regression.leave_one_out().mean).cast<double>();
    return (as_eigen(means) - predicted).rowwise().squaredNorm();
}

double total_variance(const Prior& prior, Index c) {
    return as_eigen(prior.gaussians.log_variance.row(c)).array().exp().sum();
}

double squared_error(const Prior& prior, Index c, std::span<const double> mean) {
    return (as_eigen(mean) - as_eigen(prior.gaussians.mean.row(c)).cast<double>()).squaredNorm();
}

/// The rows whose k-means cluster lies near enough to one of the `candidates`.
std::vector<Index> rows_near_candidates(const Prior& prior, const Matrix<float>& codes,
                                        std::span<const Index> candidates, Index seed) {
    auto rows = first_indices(codes.rows());
    const Index count =
        std::min(2 * std::ssize(candidates) + spare_clusters, codes.rows() / least_cluster_rows);
    if (count == 0) return rows;
    Matrix<double> points(codes.columns(), codes.rows());
    as_eigen(points) = as_eigen(codes).transpose().cast<double>();
    const std::vector<double> weights(codes.rows(), 1);
    KMeans k_means(points, weights, count);
    Random random(seed, "foreign rows");
    k_means.seed_plus_plus(random);
    k_means.refine();
    const ClassStatistics clusters(codes, k_means.assignments(), count);

    Eigen::VectorXd errors = prediction_errors(prior, prior.regression());
    std::ranges::sort(std::span(errors.data(), errors.size()));
    const double limit =
        errors[std::lround(share_of_classes * static_cast<double>(errors.size() - 1))];
    std::vector<bool> is_near(count);
    for (const Index k : clusters.classes_above(0)) {
        const double variance = as_eigen(clusters.scatter.row(k)).sum() / clusters.count[k];
        is_near[k] = std::ranges::any_of(candidates, [&](Index c) {
            // A part of a class lies off its centre by the variance that it lacks, on average.
            const double slack =
                std::max(total_variance(prior, c) - variance, variance / clusters.count[k]);
            return squared_error(prior, c, clusters.mean.row(k)) <= limit + slack;
        });
    }
    std::erase_if(rows, [&](Index row) { return !is_near[k_means.assignments()[row]]; });
    return rows;
}

/// Whether `prior` predicts the means of the rows that were `assigned` to the candidates about as
/// well as those of the seen classes. If not, they are of other classes.
bool predicts_means(const Prior& prior, const ClassStatistics& assigned,
                    std::span<const Index> candidates) {
    const ClassRegression regression = prior.regression();
    const auto centre = as_eigen(regression.prior_mean());
    const Matrix<double> seen = take(prior.statistics.mean, prior.seen_classes());
    const double usual_share = prediction_errors(prior, regression).sum() /
                               (as_eigen(seen).rowwise() - centre).squaredNorm();
    double error = 0;
    double spread = 0;
    for (const Index k : assigned.classes_above(0)) {
        const auto mean = assigned.mean.row(k);
        error += assigned.count[k] * squared_error(prior, candidates[k], mean) -
                 total_variance(prior, candidates[k]);  // that of sampling
        spread += assigned.count[k] * (as_eigen(mean) - centre).squaredNorm();
    }
    return error <= most_excess_error * usual_share * spread;
}

}  // namespace

Index transductive_update(Prior& prior, const Matrix<float>& codes, Candidates classes, bool safe,
                          Index seed, Progress& progress) {
    const auto decline = [&](std::string_view reason) {
        progress.warn(fmt::format("not learning from the unlabelled rows, as {}", reason));
        return 0;
    };
    if (!safe) return decline("a trial on labelled rows shows that it may lower the accuracy");
    auto candidates = prior.candidates(classes);
    std::ranges::sort(candidates);
    const auto near = checkpointed(
        "foreign rows", [&] { return rows_near_candidates(prior, codes, candidates, seed); });
    Prior updated = prior;
    if (near.empty() ||
        !predicts_means(prior, transductive_em(updated, take(codes, near), candidates, progress),
                        candidates))
        return decline("they seem to be of classes that are not among the candidates");
    if (const Index foreign = codes.rows() - std::ssize(near); foreign > 0)
        progress.note(fmt::format("not learning from {}, far from every class",
                                  counted(foreign, "unlabelled row")));
    prior = std::move(updated);
    return std::ssize(near);
}

}  // namespace latent::zsl
