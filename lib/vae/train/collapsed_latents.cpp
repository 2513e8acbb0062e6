#include "vae/train/collapsed_latents.hpp"

#include <numeric>

#include "math/eigen.hpp"
#include "vae/inference.hpp"

namespace latent::vae {
namespace {

constexpr Index usage_sample_rows = 8192;
/// A unit has collapsed if the variance of its mean is below this share of its posterior variance,
constexpr double collapsed_variance_ratio = 0.1;
/// and no row's mean is this many posterior deviations out, as that of a rare class would be.
constexpr double collapsed_deviations = 2;

bool is_collapsed(const Encoding& encoding, Index unit) {
    const Eigen::ArrayXd means = as_eigen(encoding.mean).col(unit).cast<double>();
    const Eigen::ArrayXd squares = (means - means.mean()).square();
    const double noise =
        as_eigen(encoding.log_variance).col(unit).cast<double>().array().exp().mean();
    return squares.mean() < collapsed_variance_ratio * noise &&
           squares.maxCoeff() < collapsed_deviations * collapsed_deviations * noise;
}

}  // namespace

LatentUsage prune_collapsed_latents(Model& model, const RowSource& data, bool near_prior) {
    const Array sample = gathered(data, Random(0, "units").subset(data.rows(), usage_sample_rows));
    const Index units = model.posterior.units();
    const Encoding before = encode(model, sample, false);
    LatentUsage usage{std::vector<double>(units)};
    for (Index unit = 0; unit < units; ++unit) usage.active += is_collapsed(before, unit) ? 0 : 1;

    const auto& normal = model.posterior.normal_units();
    for (Index i = 0; near_prior && usage.active > 0 && i < std::ssize(normal); ++i) {
        if (!is_collapsed(before, normal[i])) continue;
        for (const Index output : {normal[i], units + i})  // its mean and its log-variance
            model.encoder.head().set_constant(model.parameters, {output, 1}, 0);
    }

    const Encoding after = encode(model, sample, true);
    const density::LatentSpec& latents = model.posterior.latent_spec();
    const auto size = static_cast<double>(sample.rows());
    for (Index i = 0; i < sample.rows(); ++i) {
        usage.elbo += after.elbo(latents, i) / size;
        for (Index j = 0; j < units; ++j)
            usage.kl[j] +=
                latents.standard_kl(j, after.mean(i, j), after.log_variance(i, j)) / size;
    }
    usage.total_kl = std::reduce(usage.kl.begin(), usage.kl.end());
    return usage;
}

}  // namespace latent::vae
