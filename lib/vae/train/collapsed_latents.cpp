#include "vae/train/collapsed_latents.hpp"

#include <cmath>
#include <numeric>

#include "density/mixture_prior.hpp"
#include "math/eigen.hpp"
#include "vae/inference.hpp"

namespace latent::vae {
namespace {

constexpr Index usage_sample_rows = 8192;
/// A unit has collapsed if the variance of its mean is below this share of its posterior variance,
constexpr double collapsed_variance_ratio = 0.1;
/// and no row's mean is this many posterior deviations out, as that of a rare class would be.
constexpr double collapsed_deviations = 2;

struct UnitSignal {
    double variance_ratio;
    bool collapsed;
};

UnitSignal signal_of(const Encoded& encoding, Index unit) {
    const Eigen::ArrayXd means = as_eigen(encoding.mean).col(unit).cast<double>();
    const double noise =
        as_eigen(encoding.log_variance).col(unit).cast<double>().array().exp().mean();
    const Eigen::ArrayXd squares = (means - means.mean()).square() / noise;
    return {squares.mean(), squares.mean() < collapsed_variance_ratio &&
                                squares.maxCoeff() < collapsed_deviations * collapsed_deviations};
}

}  // namespace

LatentUsage prune_collapsed_latents(Model& model, const RowSource& data, bool near_prior,
                                    std::optional<gmm::Mixture>& mixture) {
    const auto sample = Random(0, "units").subset(data.rows(), usage_sample_rows);
    const Index units = model.posterior.units();
    const Encoded before = encode(model, data, sample, false);
    LatentUsage usage{std::vector<double>(units)};
    std::vector<UnitSignal> signals(units);
    for (Index unit = 0; unit < units; ++unit) signals[unit] = signal_of(before, unit);
    usage.active = std::ranges::count(signals, false, &UnitSignal::collapsed);
    if (usage.active == 0)  // a later stage needs one column
        std::ranges::max_element(signals, {}, &UnitSignal::variance_ratio)->collapsed = false;

    const density::MixturePrior prior(mixture ? density::moment_matched(*mixture)
                                              : gmm::Mixture::standard(units));
    const auto& normal = model.posterior.normal_units();
    for (Index i = 0; near_prior && i < std::ssize(normal); ++i) {
        if (!signals[normal[i]].collapsed) continue;
        const float mean = prior.mean(0, normal[i]);
        const float log_variance = prior.log_variance(0, normal[i]);
        const nn::Dense& head = model.encoder.head();
        head.set_constant(model.parameters, {normal[i], 1}, mean);
        head.set_constant(model.parameters, {units + i, 1}, output_for_log_variance(log_variance));
        if (!mixture) continue;
        fill(mixture->means.view().column_range(normal[i], 1), mean);
        fill(mixture->covariances.view().column_range(normal[i], 1), std::exp(log_variance));
    }

    const Encoded after = encode(model, data, sample, true);
    const density::LatentSpec& latents = model.posterior.latent_spec();
    const auto size = static_cast<double>(sample.size());
    for (Index j = 0; j < units; ++j) {
        const float deviation = std::exp(prior.log_variance(0, j) / 2);
        for (Index i = 0; i < std::ssize(sample); ++i)
            usage.kl[j] +=
                latents.standard_kl(j, (after.mean(i, j) - prior.mean(0, j)) / deviation,
                                    after.log_variance(i, j) - prior.log_variance(0, j)) /
                size;
    }
    usage.total_kl = mixture ? density::MixturePrior(*mixture).assign(after.posteriors()).mean_kl()
                             : std::reduce(usage.kl.begin(), usage.kl.end());
    for (Index i = 0; i < std::ssize(sample); ++i)
        usage.elbo +=
            (mixture ? after.reconstruction[i] - usage.total_kl : after.elbo(latents, i)) / size;
    return usage;
}

}  // namespace latent::vae
