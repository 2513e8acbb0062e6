#include "vae/bernoulli.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vae/bernoulli.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::vae::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// Σ softplus(l) − x·l, with softplus(l) = max(l, 0) + log(1 + e^−|l|); its gradient is σ(l) − x.
/// The logarithm is taken of products of up to eight factors, each at most 2.
float bernoulli_row(std::span<const float> logits, const float* target, float weight,
                    float* gradient) {
    const auto zero = splat(0.F);
    const auto one = splat(1.F);
    auto total = zero;
    auto product = one;
    for_each_vector<float>(std::ssize(logits), [&](Index j, Index count) HWY_ATTR {
        const auto logit = load(&logits[j], count);
        const auto x = load(target + j, count);
        const auto tail = hn::Exp(tag<float>, hn::Max(hn::Neg(hn::Abs(logit)), splat(-40.F)));
        total += hn::NegMulAdd(x, logit, hn::Max(logit, zero));
        product *= one + hn::IfThenElseZero(hn::FirstN(tag<float>, count), tail);
        if (j / lanes<float> % 8 == 7) {
            total += hn::Log(tag<float>, product);
            product = one;
        }
        if (!gradient) return;
        const auto probability = hn::IfThenElse(logit > zero, one, tail) / (one + tail);
        store((probability - x) * splat(weight), gradient + j, count);
    });
    return sum<float>(total + hn::Log(tag<float>, product));
}

}  // namespace
}  // namespace latent::vae::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::vae {
namespace {

HWY_EXPORT(bernoulli_row);

class Bernoulli : public Likelihood {
public:
    Bernoulli(const Scaling& target_scaling, bool binary)
        : Likelihood(target_scaling), binary_(binary) {}

    Index outputs() const override { return width(); }

    void initialise(nn::Parameters& /*parameters*/, std::span<float> bias,
                    const Summary& summary) const override {
        for (Index j = 0; j < width(); ++j) {
            const double mean =
                std::clamp(summary.columns[j].mean / scaling.scale[j], 1e-3, 1 - 1e-3);
            bias[j] = static_cast<float>(std::log(mean / (1 - mean)));
        }
    }

    void evaluate(const nn::Parameters& /*parameters*/, MatrixView<const float> output,
                  MatrixView<const float> target, std::span<float> losses, float weight,
                  MatrixView<float> gradient) const override {
        for (Index i = 0; i < output.rows; ++i) {
            losses[i] = HWY_DYNAMIC_DISPATCH(bernoulli_row)(
                output.row(i), &target(i, 0), weight, gradient.data ? &gradient(i, 0) : nullptr);
        }
    }

    void generate(const nn::Parameters& /*parameters*/, std::span<const float> output,
                  Random* noise, std::span<float> row) const override {
        for (Index j = 0; j < width(); ++j) {
            row[j] = 1 / (1 + std::exp(-output[j]));
            if (noise && binary_) row[j] = noise->uniform() < row[j] ? 1 : 0;
        }
    }

    void check(const Array& block, Index first, const Schema& schema) const override {
        const double top = scaling.scale[0];
        const double slack = 1e-5 * top;  // for values such as 1.0000001
        block.visit_numbers([&](auto values) {
            for (Index i = 0; i < values.rows; ++i) {
                const auto row = values.row(i);
                const auto bad = std::ranges::find_if(
                    row, [&](double value) { return value < -slack || value > top + slack; });
                if (bad == row.end()) continue;
                throw Error(
                    "--likelihood bernoulli needs values in [0, {}], but row {}, {} is {}; try "
                    "gaussian{}",
                    top, first + i + 1, schema.describe_column(bad - row.begin()), +*bad,
                    top == 1 && *bad > 1
                        ? ", or mark pixels of 0 to 255 with latent-import --image-shape"
                        : "");
            }
        });
    }

    void save(Record& record) const override {
        record.values.insert(
            {{"likelihood", name_of(Family::bernoulli)}, {"binary", Index{binary_ ? 1 : 0}}});
    }

private:
    bool binary_;
};

}  // namespace

std::unique_ptr<Likelihood> bernoulli(const Scaling& scaling, bool binary) {
    return std::make_unique<Bernoulli>(scaling, binary);
}

}  // namespace latent::vae
#endif
