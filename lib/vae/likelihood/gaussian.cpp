#include <cmath>
#include <numbers>

#include "vae/likelihood/family.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vae/likelihood/gaussian.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::vae::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// ½ Σ log(2π·v) + (x − m)²/v, with v = floor + exp(gain·s). The means m are the run's outputs.
float gaussian_loss(const ObservedRun run, const float* s, float* by_s, float gain,
                    const float* floor) {
    const Index width = std::ssize(run.targets);
    const float weight = run.gradient.weight;
    auto total = splat(0.F);
    for_each_vector<float>(width, [&](Index j, Index count) HWY_ATTR {
        const auto exponent =
            hn::Clamp(load(s + j, count) * splat(gain), splat(-40.F), splat(40.F));
        const auto excess = hn::Exp(tag<float>, exponent);
        const auto variance = load(floor + j, count) + excess;  // 1 in unused lanes, which so add 0
        const auto precision = splat(1.F) / variance;
        const auto error = load(run.outputs + j, count) - load(&run.targets[j], count);
        const auto squared_z = error * error * precision;
        total += hn::Log(tag<float>, variance) + squared_z;
        if (!by_s) return;
        store(splat(weight) * error * precision, run.gradient.by_outputs + j, count);
        store(splat(weight * gain / 2) * (splat(1.F) - squared_z) * excess * precision, by_s + j,
              count);
    });
    return (sum<float>(total) +
            static_cast<float>(width) * std::log(2 * std::numbers::pi_v<float>)) /
           2;
}

}  // namespace
}  // namespace latent::vae::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::vae {
namespace {

HWY_EXPORT(gaussian_loss);

/// In scaled units: the variance that rounding adds, and no less than a thousandth, or the model
/// would spend its capacity on columns that are constant or nearly so.
std::vector<double> noise_floor(const Summary& summary, const Scaling& scaling) {
    std::vector<double> floor;
    for (const ColumnSummary& column : summary.columns) {
        const double scale = scaling.scale[floor.size()];
        floor.push_back(std::clamp(column.rounding_variance() / (scale * scale), 1e-3, 1.0));
    }
    return floor;
}

/// Independent Gaussians about the decoder's output, with variance floor + exp(s) in scaled units.
/// s is learnt for each column, or is a second half of the decoder's output.
class Gaussian : public Likelihood {
public:
    Gaussian(const Scaling& target_scaling, Variance variance, const std::vector<double>& floor,
             float initial_s = -1)
        : Likelihood(target_scaling, ColumnType::continuous, variance == Variance::row ? 2 : 1),
          by_row_(variance == Variance::row),
          gain_(by_row_ ? 1 : parameter_gain),
          initial_(initial_s / gain_),
          floor_(floor.begin(), floor.end()) {}

    static std::string suits(const Table& /*table*/, const Summary& /*summary*/) {
        return "neither counts nor pixels from 0 to 1 or 255";
    }

    static Family::Design design(const Table& table, const Summary& summary, Variance variance) {
        const Scaling both = standard_scaling(table, summary);
        return {std::make_shared<Gaussian>(both, variance, noise_floor(summary, both)), both};
    }

    static std::shared_ptr<Likelihood> load(const Record& record, const Scaling& target_scaling) {
        return std::make_shared<Gaussian>(
            target_scaling, record.choice<Variance>("variance"),
            record.numbers("likelihood/variance_floor", {std::ssize(target_scaling.scale)}));
    }

    void declare(nn::Parameters& parameters) override {
        if (by_row_) return;
        column_parameters = parameters.add("likelihood/noise", {width()});
        fill(parameters[column_parameters], initial_);
    }

    void initialise(std::span<float> bias,
                    std::span<const ColumnSummary> /*summary*/) const override {
        std::ranges::fill(bias.subspan(width()), initial_);
    }

    void generate(const nn::Parameters& parameters, std::span<const float> decoded, Random* noise,
                  std::span<float> row) const override {
        const float* s = by_row_ ? &decoded[width()] : parameters[column_parameters].data;
        std::ranges::fill(row, 0);
        if (noise) noise->fill_normal(row);
        for (Index j = 0; j < width(); ++j) {
            row[j] =
                decoded[j] + row[j] * std::sqrt(floor_[j] + std::exp(std::min(gain_ * s[j], 40.F)));
        }
    }

    double log_jacobian() const override {
        double total = 0;
        for (const double scale : scaling.scale) total -= std::log(scale);
        return total;
    }

    void save(Record& record) const override {
        record.values.insert({{"likelihood", gaussian_family.name},
                              {"variance", name_of(by_row_ ? Variance::row : Variance::column)}});
        record.arrays["likelihood/variance_floor"] = Array::of(floor_);
    }

private:
    float run_loss(const nn::Parameters& parameters, const ObservedRun& run) const override {
        const float* s =
            by_row_ ? run.outputs + width() : &parameters[column_parameters](0, run.first);
        float* by_s = run.gradient.by_parameters;
        if (by_s && by_row_) by_s = run.gradient.by_outputs + width();
        return HWY_DYNAMIC_DISPATCH(gaussian_loss)(run, s, by_s, gain_, &floor_[run.first]);
    }

    bool by_row_;
    float gain_;
    float initial_;  // of the parameters or outputs that give s
    std::vector<float> floor_;
};

}  // namespace

const Family gaussian_family{
    .name = "gaussian",
    .description =
        "Each column is standardised, so units do not matter, and its noise variance is learnt. "
        "The ELBO is in the data's own units.",
    .has_variance = true,
    .suits = Gaussian::suits,
    .design = Gaussian::design,
    .load = Gaussian::load};

std::shared_ptr<Likelihood> fixed_variance_gaussian(const Scaling& scaling,
                                                    const std::vector<double>& variances) {
    constexpr float negligible_s = -40;  // exp(s) adds nothing to the floor, and has no gradient
    return std::make_shared<Gaussian>(scaling, Variance::column, variances, negligible_s);
}

}  // namespace latent::vae
#endif
