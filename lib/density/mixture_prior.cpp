#include "density/mixture_prior.hpp"

#include <cassert>
#include <cmath>
#include <numeric>

#include "math/eigen.hpp"
#include "math/softmax.hpp"

namespace latent::density {

MixturePrior::MixturePrior(const gmm::Mixture& diagonal)
    : mean(diagonal.components(), diagonal.dimensions()), log_variance(mean) {
    const auto logarithm = [](double value) { return static_cast<float>(std::log(value)); };
    std::ranges::transform(diagonal.weights, std::back_inserter(log_weights), logarithm);
    std::ranges::copy(diagonal.means.values(), mean.values().begin());
    std::ranges::transform(diagonal.covariances.values(), log_variance.values().begin(), logarithm);
}

gmm::Mixture MixturePrior::mixture() const {
    const auto exponential = [](double value) { return std::exp(value); };
    gmm::Mixture result(gmm::Covariance::diag, mean.rows(), mean.columns());
    std::ranges::transform(log_weights, result.weights.begin(), exponential);
    const double total = std::reduce(result.weights.begin(), result.weights.end());
    for (double& weight : result.weights) weight /= total;
    std::ranges::copy(mean.values(), result.means.values().begin());
    std::ranges::transform(log_variance.values(), result.covariances.values().begin(), exponential);
    return result;
}

void MixturePrior::log_joint(const DiagonalGaussians& posteriors, MatrixView<float> out) const {
    pairwise_kl(posteriors, components(), out);
    for (Index n = 0; n < out.rows; ++n) {
        for (Index c = 0; c < out.columns; ++c) out(n, c) = log_weights[c] - out(n, c);
    }
}

Assignment MixturePrior::assign(const DiagonalGaussians& posteriors) const {
    Assignment result{{posteriors.mean.rows, mean.rows()}, {}};
    log_joint(posteriors, result.responsibilities);
    for (Index n = 0; n < posteriors.mean.rows; ++n)
        result.kl.push_back(-softmax(result.responsibilities.row(n)));
    return result;
}

double Assignment::mean_kl() const {
    return as_eigen(kl).mean();
}

gmm::Mixture moment_matched(gmm::Mixture mixture) {
    gmm::Mixture result = gmm::Mixture::standard(mixture.dimensions());
    const auto weights = as_eigen(mixture.weights);
    auto means = as_eigen(mixture.means);
    as_eigen(result.means.row(0)) = weights * means;
    means.rowwise() -= as_eigen(result.means.row(0));
    as_eigen(result.covariances.row(0)) =
        weights * (as_eigen(mixture.covariances) + means.cwiseAbs2());
    return result;
}

gmm::Mixture mixture_of(const DiagonalGaussians& posteriors, std::span<const Index> partition,
                        Index components) {
    assert(std::ssize(partition) == posteriors.mean.rows);
    const Index units = posteriors.mean.columns;
    gmm::Mixture mixture(gmm::Covariance::diag, components, units);
    std::vector<double> sizes(components);
    for (const Index c : partition) ++sizes[c];
    for (Index n = 0; n < std::ssize(partition); ++n) {
        const Index c = partition[n];
        for (Index j = 0; j < units; ++j) mixture.means(c, j) += posteriors.mean(n, j) / sizes[c];
    }
    for (Index n = 0; n < std::ssize(partition); ++n) {
        const Index c = partition[n];
        for (Index j = 0; j < units; ++j) {
            const double delta = posteriors.mean(n, j) - mixture.means(c, j);
            mixture.variance(c, j) +=
                (std::exp(posteriors.log_variance(n, j)) + delta * delta) / sizes[c];
        }
    }
    for (Index c = 0; c < components; ++c) {
        mixture.weights[c] =
            (sizes[c] + 1) / static_cast<double>(std::ssize(partition) + components);
        if (sizes[c] == 0) std::ranges::fill(mixture.covariances.row(c), 1);
    }
    return mixture;
}

void save_prior(const gmm::Mixture& mixture, Record& stage) {
    stage.erase("prior");
    Record saved = mixture.save();
    stage.arrays.merge(saved.arrays);
    stage.values.merge(saved.values);
    stage.values["components"] = mixture.components();
}

gmm::Mixture load_prior(const Record& record, Index units) {
    record.array("covariances", {Record::any, units});
    gmm::Mixture mixture = gmm::Mixture::load(record);
    mixture.check();
    return mixture;
}

}  // namespace latent::density
