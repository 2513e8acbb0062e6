#include "vae/train/collapsed_latents.hpp"

#include <cmath>
#include <numeric>

#include "vae/inference.hpp"

namespace latent::vae {
namespace {

/// A unit is idle if its mean varies ten times less than its own noise, and no row stands
/// out from that noise.
bool is_idle(const Encoding& encoding, Index unit) {
    const Index rows = encoding.mean.rows();
    double centre = 0;
    double noise = 0;
    for (Index i = 0; i < rows; ++i) {
        centre += encoding.mean(i, unit) / static_cast<double>(rows);
        noise += std::exp(encoding.log_variance(i, unit)) / static_cast<double>(rows);
    }
    double spread = 0;
    double farthest = 0;
    for (Index i = 0; i < rows; ++i) {
        const double square = std::pow(encoding.mean(i, unit) - centre, 2);
        spread += square / static_cast<double>(rows);
        farthest = std::max(farthest, square);
    }
    return spread < 0.1 * noise && farthest < 4 * noise;
}

}  // namespace

double Units::total_kl() const {
    return std::reduce(kl.begin(), kl.end());
}

Units retire_idle_units(Model& model, const RowSource& data, const LossOptions& loss) {
    const Array sample = gathered(data, Random(0, "units").subset(data.rows(), 8192));
    const Index count = model.posterior.units();

    std::vector<Index> idle;
    const Encoding before = encode(model, sample, false);
    for (Index unit = 0; unit < count; ++unit) {
        if (is_idle(before, unit)) idle.push_back(unit);
    }
    Units units{std::vector<double>(count), count - std::ssize(idle)};
    const bool near_prior =
        loss.prior.is_standard() && loss.dimension > 0 && loss.preset != Preset::capacity;
    const auto& normal = model.posterior.normal_units();
    for (Index i = 0; near_prior && units.active > 0 && i < std::ssize(normal); ++i) {
        if (!std::ranges::binary_search(idle, normal[i])) continue;
        for (const auto& slot : {model.encoder.last().weights, model.encoder.last().bias}) {
            for (const Index output : {normal[i], count + i})
                fill(model.parameters[slot].column_range(output, 1), 0);
        }
    }

    const Encoding after = encode(model, sample, true);
    const auto size = static_cast<double>(sample.rows());
    for (Index i = 0; i < sample.rows(); ++i) {
        double elbo = after.reconstruction[i];
        for (Index unit = 0; unit < count; ++unit) {
            const float kl = loss.prior.unit_kl(model.posterior.latent_spec(), unit,
                                                after.mean(i, unit), after.log_variance(i, unit));
            units.kl[unit] += kl / size;
            elbo -= kl;
        }
        units.elbo += elbo / size;
    }
    return units;
}

}  // namespace latent::vae
