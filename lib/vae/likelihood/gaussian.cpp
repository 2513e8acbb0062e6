#include <cmath>
#include <numbers>

#include "vae/design.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vae/likelihood/gaussian.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::vae::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// ½ Σ log(2π·v) + (x − m)²/v, with v = floor + exp(gain·s). The gradient by m is followed by that
/// by s.
float gaussian_row(std::span<const float> target, const float* mean, const float* s, float gain,
                   const float* floor, float weight, float* gradient) {
    const Index width = std::ssize(target);
    auto total = splat(0.F);
    for_each_vector<float>(width, [&](Index j, Index count) HWY_ATTR {
        const auto exponent =
            hn::Clamp(load(s + j, count) * splat(gain), splat(-40.F), splat(40.F));
        const auto excess = hn::Exp(tag<float>, exponent);
        const auto variance = load(floor + j, count) + excess;  // 1 in unused lanes, which so add 0
        const auto precision = splat(1.F) / variance;
        const auto error = load(mean + j, count) - load(&target[j], count);
        const auto surprise = error * error * precision;
        total += hn::Log(tag<float>, variance) + surprise;
        if (!gradient) return;
        store(splat(weight) * error * precision, gradient + j, count);
        store(splat(weight * gain / 2) * (splat(1.F) - surprise) * excess * precision,
              gradient + width + j, count);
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

HWY_EXPORT(gaussian_row);

/// In scaled units: the variance that rounding adds, and no less than a thousandth, or the model
/// would spend itself on columns that are constant or nearly so.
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
    Gaussian(const Scaling& target_scaling, Variance variance, const std::vector<double>& floor)
        : Likelihood(target_scaling),
          by_row_(variance == Variance::row),
          floor_(floor.begin(), floor.end()) {}

    static std::optional<Family::Reason> suits(const Table& /*table*/, const Summary& /*summary*/) {
        return Family::Reason{"neither counts nor pixels from 0 to 1 or 255"};
    }

    static Family::Design design(const Table& table, const Summary& summary,
                                 const DesignOptions& options) {
        const Scaling both = usual_scaling(table, summary);
        return {
            std::make_unique<Gaussian>(both, options.variance.value(), noise_floor(summary, both)),
            both};
    }

    static std::unique_ptr<Likelihood> load(const Record& record, const Scaling& target_scaling) {
        return std::make_unique<Gaussian>(
            target_scaling, record.choice<Variance>("variance"),
            record.numbers("likelihood/variance_floor", {std::ssize(target_scaling.scale)}));
    }

    Index outputs() const override { return by_row_ ? 2 * width() : width(); }
    Index gradients() const override { return 2 * width(); }

    void declare(nn::Parameters& parameters) override {
        if (!by_row_) noise_ = parameters.add_vector("likelihood/noise", width());
    }

    void initialise(nn::Parameters& parameters, std::span<float> bias,
                    const Summary& /*summary*/) const override {
        std::ranges::fill(by_row_ ? bias.subspan(width()) : parameters[noise_].row(0), -1 / gain());
    }

    void add_gradient(MatrixView<const float> rows, nn::Gradient& gradient) const override {
        if (!by_row_) gradient.add_rows(noise_, rows.column_range(width(), width()));
    }

    void generate(const nn::Parameters& parameters, std::span<const float> output, Random* noise,
                  std::span<float> row) const override {
        const float* s = exponents(parameters, output);
        std::ranges::fill(row, 0);
        if (noise) noise->fill_normal(row);
        for (Index j = 0; j < width(); ++j) {
            row[j] =
                output[j] + row[j] * std::sqrt(floor_[j] + std::exp(std::min(gain() * s[j], 40.F)));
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
    float loss(const nn::Parameters& parameters, std::span<const float> output,
               std::span<const float> target, float weight, float* gradient) const override {
        return HWY_DYNAMIC_DISPATCH(gaussian_row)(target, output.data(),
                                                  exponents(parameters, output), gain(),
                                                  floor_.data(), weight, gradient);
    }

    /// Adam moves a parameter by about the learning rate in a step. A lone log-variance has far to
    /// go, and without this would take thousands of steps.
    float gain() const { return by_row_ ? 1 : 10; }

    const float* exponents(const nn::Parameters& parameters, std::span<const float> output) const {
        return by_row_ ? &output[width()] : parameters[noise_].data;
    }

    bool by_row_;
    std::vector<float> floor_;
    nn::Slot noise_;
};

}  // namespace

const Family gaussian_family{
    .name = "gaussian",
    .description =
        "Each column is standardised, so units do not matter; pixels share one scale. The noise "
        "variance is learnt, and is at least a thousandth of the column's variance and at least "
        "what rounding adds. The ELBO is given in the data's own units.",
    .has_variance = true,
    .suits = Gaussian::suits,
    .design = Gaussian::design,
    .load = Gaussian::load};

std::unique_ptr<Likelihood> gaussian(const Scaling& scaling, const std::vector<double>& floor) {
    return std::make_unique<Gaussian>(scaling, Variance::column, floor);
}

}  // namespace latent::vae
#endif
