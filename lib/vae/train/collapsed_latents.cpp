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

LatentUsage prune_collapsed_latents(Model& model, const RowSource& data, bool near_prior) {
    const Array sample = gathered(data, Random(0, "units").subset(data.rows(), usage_sample_rows));
    const Index units = model.posterior.units();
    const Encoded before = encode(model, sample, false);
    LatentUsage usage{std::vector<double>(units)};
    std::vector<UnitSignal> signals(units);
    for (Index unit = 0; unit < units; ++unit) signals[unit] = signal_of(before, unit);
    usage.active = std::ranges::count(signals, false, &UnitSignal::collapsed);
    if (usage.active == 0)  // a later stage needs one column
        std::ranges::max_element(signals, {}, &UnitSignal::variance_ratio)->collapsed = false;

    const auto& normal = model.posterior.normal_units();
    for (Index i = 0; near_prior && i < std::ssize(normal); ++i) {
        if (!signals[normal[i]].collapsed) continue;
        for (const Index output : {normal[i], units + i})  // its mean and its log-variance
            model.encoder.head().set_constant(model.parameters, {output, 1}, 0);
    }

    const Encoded after = encode(model, sample, true);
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
