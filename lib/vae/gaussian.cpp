#include "vae/gaussian.hpp"

#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vae/gaussian.cpp"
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

class Gaussian : public Likelihood {
public:
    Gaussian(const Scaling& target_scaling, Variance variance, const std::vector<double>& floor)
        : Likelihood(target_scaling),
          by_row_(variance == Variance::row),
          floor_(floor.begin(), floor.end()) {}

    Index outputs() const override { return by_row_ ? 2 * width() : width(); }
    Index gradients() const override { return 2 * width(); }

    void declare(nn::Parameters& parameters) override {
        if (!by_row_) noise_ = parameters.add_vector("likelihood/noise", width());
    }

    void initialise(nn::Parameters& parameters, std::span<float> bias,
                    const Summary& /*summary*/) const override {
        std::ranges::fill(by_row_ ? bias.subspan(width()) : parameters[noise_].row(0), -1 / gain());
    }

    void evaluate(const nn::Parameters& parameters, MatrixView<const float> output,
                  MatrixView<const float> target, std::span<float> losses, float weight,
                  MatrixView<float> gradient) const override {
        for (Index i = 0; i < output.rows; ++i) {
            losses[i] = HWY_DYNAMIC_DISPATCH(gaussian_row)(
                target.row(i), &output(i, 0), exponents(parameters, output.row(i)), gain(),
                floor_.data(), weight, gradient.data ? &gradient(i, 0) : nullptr);
        }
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
        record.values.insert({{"likelihood", name_of(Family::gaussian)},
                              {"variance", name_of(by_row_ ? Variance::row : Variance::column)}});
        record.arrays["likelihood/variance_floor"] = Array::of(floor_);
    }

private:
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

std::unique_ptr<Likelihood> gaussian(const Scaling& scaling, Variance variance,
                                     const std::vector<double>& floor) {
    return std::make_unique<Gaussian>(scaling, variance, floor);
}

}  // namespace latent::vae
#endif
