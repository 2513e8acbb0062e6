#include <cmath>
#include <numbers>

#include "preprocess/library_size.hpp"
#include "vae/design.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vae/likelihood/negative_binomial.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::vae::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;
using Floats = Vector<float>;

/// log(1 + x) for x > −1, with the rounding of the sum made good.
HWY_INLINE Floats log_one_plus(Floats x) {
    const auto sum = splat(1.F) + x;
    return hn::Log(tag<float>, sum) + (x - (sum - splat(1.F))) / sum;
}

/// What log Γ(z) and ψ(z) need, by Stirling's series at w = z + 3:
///     log Γ(z) = (w − ½)·log w − w + ½·log 2π + rest − log product,   ψ(z) = log w − lag
struct Stirling {
    HWY_INLINE explicit Stirling(Floats z)
        : w(z + splat(3.F)), product(z * (z + splat(1.F)) * (z + splat(2.F))) {
        const auto u = splat(1.F) / w;
        const auto square = u * u;
        rest = u * (splat(1.F / 12) - square * (splat(1.F / 360) - square * splat(1.F / 1260)));
        lag = u * splat(0.5F) + square * (splat(1.F / 12) - square * splat(1.F / 120)) +
              hn::MulAdd(splat(3.F) * z, z + splat(2.F), splat(2.F)) / product;
    }

    Floats w;
    Floats product;
    Floats rest;
    Floats lag;
};

/// Σ θ·log(1 + μ/θ) + x·log(1 + θ/μ) − log [Γ(x + θ) / (Γ(x + 1)·Γ(θ))], with θ = exp(gain·s).
/// The three Γ are taken as ratios, since apart they cancel for large counts. The gradient by the
/// output is followed by that by s.
float negative_binomial_row(std::span<const float> counts, const float* output, float log_size,
                            const float* s, float gain, float weight, float* gradient) {
    const Index width = std::ssize(counts);
    const auto half = splat(0.5F);
    const auto constant = splat(4 - std::log(2 * std::numbers::pi_v<float>) / 2);
    auto total = splat(0.F);
    for_each_vector<float>(width, [&](Index j, Index count) HWY_ATTR {
        const auto x = load(&counts[j], count);
        const auto log_mean = load(output + j, count) + splat(log_size);
        const auto mean = hn::Exp(tag<float>, hn::Clamp(log_mean, splat(-40.F), splat(40.F)));
        const auto wanted = load(s + j, count) * splat(gain);
        const auto log_theta = hn::Clamp(wanted, splat(-9.F), splat(9.F));
        const auto theta = hn::Exp(tag<float>, log_theta);

        const Stirling a(x + splat(1.F));
        const Stirling b(theta);
        const Stirling c(x + theta);
        const auto log_c_over_b = log_one_plus(x / b.w);
        const auto log_ways = (a.w - half) * log_one_plus((theta - splat(1.F)) / a.w) +
                              (b.w - half) * log_c_over_b - splat(3.5F) * hn::Log(tag<float>, c.w) +
                              constant + c.rest - a.rest - b.rest -
                              hn::Log(tag<float>, c.product / a.product / b.product);
        const auto log_odds = log_one_plus(mean / theta);
        const auto loss = theta * log_odds +
                          hn::IfThenElseZero(x > half, x * log_one_plus(theta / mean) - log_ways);
        total += hn::IfThenElseZero(hn::FirstN(tag<float>, count), loss);
        if (!gradient) return;
        const auto error = (mean - x) / (theta + mean);
        const auto by_theta = log_odds - error - (log_c_over_b - c.lag + b.lag);
        store(splat(weight) * theta * error, gradient + j, count);
        store(hn::IfThenElseZero(wanted == log_theta, splat(weight * gain) * theta * by_theta),
              gradient + width + j, count);
    });
    // The clamp on the mean swallows NaN, which must show.
    return std::isnan(output[0]) ? output[0] : sum<float>(total);
}

}  // namespace
}  // namespace latent::vae::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <random>

namespace latent::vae {
namespace {

HWY_EXPORT(negative_binomial_row);

constexpr double largest_count = 1e10;  // its cube fits float32

Scaling unchanged(Index width) {
    Scaling scaling = unit_interval(width, 1);
    std::ranges::fill(scaling.upper, largest_count);
    return scaling;
}

/// Counts with mean μ = size factor · exp(output) and variance μ + μ²/θ, where θ is learnt for each
/// column. Drawn rows take their size factor from `depth`, and expected rows have the typical one.
class NegativeBinomial : public Likelihood {
public:
    NegativeBinomial(Index width, LibrarySize depth)
        : Likelihood(unchanged(width)), depth_(depth) {}

    static std::optional<Family::Reason> suits(const Table& table, const Summary& summary) {
        if (!table.schema.image_shape.empty() || !are_counts(summary, table.values->rows()))
            return {};
        return Family::Reason{"counts", "; if a row's total matters, use --likelihood gaussian"};
    }

    static Family::Design design(const Table& table, const Summary& summary,
                                 const DesignOptions& /*options*/) {
        const LibrarySize depth = measure_library_size(summary);
        return {std::make_unique<NegativeBinomial>(table.schema.width(), depth),
                logarithmic_scaling(table, depth.typical_total)};
    }

    static std::unique_ptr<Likelihood> load(const Record& record, const Scaling& target_scaling) {
        const LibrarySize depth{record.number("typical_total"), record.number("size_spread")};
        return std::make_unique<NegativeBinomial>(std::ssize(target_scaling.scale), depth);
    }

    Index outputs() const override { return width(); }
    Index gradients() const override { return 2 * width(); }

    void declare(nn::Parameters& parameters) override {
        shape_ = parameters.add_vector("likelihood/shape", width());
    }

    void initialise(nn::Parameters& /*parameters*/, std::span<float> bias,
                    const Summary& summary) const override {
        double total = 0;
        for (const ColumnSummary& column : summary.columns) total += column.mean;
        for (Index j = 0; j < width(); ++j) {
            const double share = summary.columns[j].mean / total;
            bias[j] = static_cast<float>(std::log(share * depth_.typical_total + 1e-4));
        }
    }

    void add_gradient(MatrixView<const float> rows, nn::Gradient& gradient) const override {
        gradient.add_rows(shape_, rows.column_range(width(), width()));
    }

    // A Poisson count whose rate is Gamma(θ, μ/θ).
    void generate(const nn::Parameters& parameters, std::span<const float> output, Random* noise,
                  std::span<float> row) const override {
        const double log_size = noise ? depth_.spread * noise->normal() : 0;
        for (Index j = 0; j < width(); ++j) {
            const double mean = std::exp(std::clamp(output[j] + log_size, -40.0, 23.0));
            row[j] = static_cast<float>(mean);
            if (!noise) continue;
            const double theta = std::exp(std::clamp(gain * parameters[shape_](0, j), -9.F, 9.F));
            const double rate = std::gamma_distribution(theta, mean / theta)(*noise);
            row[j] =
                rate > 0 ? static_cast<float>(std::poisson_distribution<Index>(rate)(*noise)) : 0;
        }
    }

    void check(const Array& block, Index first, const Schema& schema) const override {
        const auto misfit = find_misfit(block, first, schema, [](double value) {
            return value < 0 || value > largest_count ||
                   value != static_cast<double>(static_cast<Index>(value));
        });
        if (!misfit) return;
        throw Error(
            "--likelihood nb needs counts, whole numbers from 0 to 1e10, but {}; use the raw "
            "counts, or try gaussian",
            misfit->text);
    }

    void save(Record& record) const override {
        record.values.insert({{"likelihood", negative_binomial_family.name},
                              {"typical_total", depth_.typical_total},
                              {"size_spread", depth_.spread}});
    }

private:
    float loss(const nn::Parameters& parameters, std::span<const float> output,
               std::span<const float> target, float weight, float* gradient) const override {
        const auto log_size =
            static_cast<float>(std::log(size_factor(target, depth_.typical_total)));
        return HWY_DYNAMIC_DISPATCH(negative_binomial_row)(
            target, output.data(), log_size, parameters[shape_].data, gain, weight, gradient);
    }

    /// As for a Gaussian's variance: it lets a lone parameter go far in few steps.
    static constexpr float gain = 10;

    LibrarySize depth_;
    nn::Slot shape_;
};

}  // namespace

const Family negative_binomial_family{
    .name = "nb",
    .description =
        "A negative binomial for counts, such as genes in cells; other values are refused. A row's "
        "mean is its size factor, its total over the typical total, times what the decoder gives, "
        "and each column has a dispersion that is learnt. The encoder sees log(1 + count / size "
        "factor), so depth does not decide the code. Reconstructions have the typical total.",
    .default_for = "counts",
    .rule =
        "Counts are whole numbers from 0 up, with no image shape, in at least 20 columns that "
        "vary. Of these columns a tenth go beyond 1, and less than a tenth are indicators, which "
        "are too often 1 never to be 2; less than a quarter come within 10% of the largest value, "
        "unlike ratings and percentages; and three quarters have a variance of at least 0.8 times "
        "their mean and reach further above the mean than below it.",
    .suits = NegativeBinomial::suits,
    .design = NegativeBinomial::design,
    .load = NegativeBinomial::load};

}  // namespace latent::vae
#endif
