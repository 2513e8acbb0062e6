#include <cmath>
#include <numbers>

#include "preprocess/library_size.hpp"
#include "vae/likelihood/family.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vae/likelihood/negative_binomial.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::vae::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;
using Floats = Vector<float>;

/// log(1 + x) for x > −1, corrected for the rounding of the sum.
HWY_INLINE Floats log_one_plus(Floats x) {
    const auto sum = splat(1.F) + x;
    return hn::Log(tag<float>, sum) + (x - (sum - splat(1.F))) / sum;
}

/// What log Γ(z) and ψ(z) need, by Stirling's series at w = z + 3:
///     log Γ(z) = (w − ½)·log w − w + ½·log 2π + rest − log product,   ψ(z) = log w − digamma_rest
struct Stirling {
    HWY_INLINE explicit Stirling(Floats z)
        : w(z + splat(3.F)), product(z * (z + splat(1.F)) * (z + splat(2.F))) {
        const auto u = splat(1.F) / w;
        const auto square = u * u;
        rest = u * (splat(1.F / 12) - square * (splat(1.F / 360) - square * splat(1.F / 1260)));
        digamma_rest = u * splat(0.5F) + square * (splat(1.F / 12) - square * splat(1.F / 120)) +
                       hn::MulAdd(splat(3.F) * z, z + splat(2.F), splat(2.F)) / product;
    }

    Floats w;
    Floats product;
    Floats rest;
    Floats digamma_rest;
};

/// Σ θ·log(1 + μ/θ) + x·log(1 + θ/μ) − log [Γ(x + θ) / (Γ(x + 1)·Γ(θ))], with θ = exp(gain·s).
/// The three Γ are taken as ratios, since apart they cancel for large counts.
float negative_binomial_loss(const ObservedRun run, const float* s, float gain,
                             float max_log_theta) {
    const auto log_size = static_cast<float>(std::log(run.size_factor));
    const float weight = run.gradient.weight;
    const auto half = splat(0.5F);
    const auto constant = splat(4 - std::log(2 * std::numbers::pi_v<float>) / 2);
    auto total = splat(0.F);
    for_each_vector<float>(std::ssize(run.targets), [&](Index j, Index count) HWY_ATTR {
        const auto x = load(&run.targets[j], count);
        const auto log_mean = load(run.outputs + j, count) + splat(log_size);
        const auto mean =
            hn::Exp(tag<float>, hn::Clamp(log_mean, splat(-max_exponent), splat(max_exponent)));
        const auto unclamped = load(s + j, count) * splat(gain);
        const auto log_theta = hn::Clamp(unclamped, splat(-max_log_theta), splat(max_log_theta));
        const auto theta = hn::Exp(tag<float>, log_theta);

        const Stirling a(x + splat(1.F));
        const Stirling b(theta);
        const Stirling c(x + theta);
        const auto log_c_over_b = log_one_plus(x / b.w);
        const auto log_coefficient =
            (a.w - half) * log_one_plus((theta - splat(1.F)) / a.w) + (b.w - half) * log_c_over_b -
            splat(3.5F) * hn::Log(tag<float>, c.w) + constant + c.rest - a.rest - b.rest -
            hn::Log(tag<float>, c.product / a.product / b.product);
        const auto log_odds = log_one_plus(mean / theta);
        const auto loss =
            theta * log_odds +
            hn::IfThenElseZero(x > splat(0.F), x * log_one_plus(theta / mean) - log_coefficient);
        total += hn::IfThenElseZero(hn::FirstN(tag<float>, count), loss);
        if (!run.gradient.by_outputs) return;
        const auto error = (mean - x) / (theta + mean);
        const auto by_theta = log_odds - error - (log_c_over_b - c.digamma_rest + b.digamma_rest);
        store(splat(weight) * theta * error, run.gradient.by_outputs + j, count);
        store(hn::IfThenElseZero(unclamped == log_theta, splat(weight * gain) * theta * by_theta),
              run.gradient.by_parameters + j, count);
    });
    // The clamp on the mean would hide a NaN, and with it divergence.
    return std::isnan(run.outputs[0]) ? run.outputs[0] : sum<float>(total);
}

}  // namespace
}  // namespace latent::vae::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <random>

namespace latent::vae {
namespace {

HWY_EXPORT(negative_binomial_loss);

constexpr double largest_count = 1e10;  // its cube fits float32
constexpr float log_largest_count = 23;
constexpr float log_theta_limit = 9;  // beyond it, counts are as good as Poisson, or all zero

/// Counts with mean μ = size factor · exp(output) and variance μ + μ²/θ, where the inverse
/// dispersion θ is learnt for each column, as in scVI (Lopez and others, 2018). Samples draw their
/// size factor from the training rows' distribution, and expected rows have the typical total.
class NegativeBinomial : public Likelihood {
public:
    NegativeBinomial(Index width, double size_spread)
        : Likelihood(identity_scaling(width, largest_count), ColumnType::count),
          size_spread_(size_spread) {}

    static std::string suits(const Table& table, const Summary& summary) {
        const bool images = !table.schema.image_shape.empty();
        return !images && are_counts(summary, table.values->rows()) ? "counts" : "";
    }

    static Family::Design design(const Table& table, const Summary& summary,
                                 const Family::Options& /*options*/) {
        const auto library_size = LibrarySize::of(summary);
        const auto likelihood = std::make_shared<NegativeBinomial>(
            table.schema.width(), size_spread(summary, library_size));
        for (const double share : library_size.shares)
            likelihood->initial_outputs.push_back(
                static_cast<float>(std::log(share * library_size.typical_total + 1e-4)));
        return {{likelihood}, logarithmic_scaling(table, library_size)};
    }

    static std::shared_ptr<Likelihood> load(const Record& record, Index width) {
        return std::make_shared<NegativeBinomial>(width, record.number("size_spread"));
    }

    void declare(nn::Parameters& parameters) override {
        column_parameters = parameters.add("likelihood/shape", {width()});
    }

    // Pearson's statistic Σ w·((x − μ)² − v), for the variances v, over its standard deviation. The
    // weights w = 1 / (v + 1) keep single counts in rare columns from deciding it. The unit is the
    // standard deviation of a Gaussian log-likelihood in as many columns.
    double depth_adjusted(const nn::Parameters& parameters, const Minibatch& batch, Index row,
                          std::span<const float> decoded) const override {
        double excess = 0;
        double spread = 0;
        for (Index j = 0; j < width(); ++j) {
            if (std::ranges::binary_search(batch.mask[row], j)) continue;
            const double mean = batch.size_factors[row] *
                                std::exp(std::clamp(decoded[j], -max_exponent, log_largest_count));
            const double theta = inverse_dispersion(parameters, j);
            const double variance = mean + mean * mean / theta;
            const double fourth_cumulant = variance * (1 + 6 * variance / theta);
            const double weight = 1 / (variance + 1);
            excess += weight * (std::pow(batch.targets(row, j) - mean, 2) - variance);
            spread += weight * weight * (fourth_cumulant + 2 * variance * variance);
        }
        return -excess / std::sqrt(spread) * std::sqrt(static_cast<double>(width()) / 2);
    }

    // A Poisson count whose rate is Gamma(θ, μ/θ).
    void generate(const nn::Parameters& parameters, std::span<const float> decoded, Random* noise,
                  std::span<float> row) const override {
        const double log_size = noise ? size_spread_ * noise->normal() : 0;
        for (Index j = 0; j < width(); ++j) {
            const double mean = std::exp(
                std::clamp<double>(decoded[j] + log_size, -max_exponent, log_largest_count));
            row[j] = static_cast<float>(mean);
            if (!noise) continue;
            const double theta = inverse_dispersion(parameters, j);
            const double rate = std::gamma_distribution(theta, mean / theta)(*noise);
            row[j] =
                rate > 0 ? static_cast<float>(std::poisson_distribution<Index>(rate)(*noise)) : 0;
        }
    }

    void check(const Array& block, Index first, const Schema& schema) const override {
        const bool nearly_whole = whole_number_evidence(block) >= 0;
        const auto is_invalid = [&](double value) {
            return value < 0 || value > largest_count ||
                   (!nearly_whole && value > std::floor(value));
        };
        refuse_invalid(block, first, schema, is_invalid, [](double /*value*/, const auto& found) {
            return Error(
                "--likelihood nb needs counts, whole or nearly whole numbers from 0 to 1e10, but "
                "{}; use the raw counts, or try gaussian",
                found);
        });
    }

    void save(Record& record) const override { record.values["size_spread"] = size_spread_; }

private:
    double inverse_dispersion(const nn::Parameters& parameters, Index j) const {
        return std::exp(std::clamp(parameter_gain * parameters[column_parameters](0, j),
                                   -log_theta_limit, log_theta_limit));
    }

    float run_loss(const nn::Parameters& parameters, const ObservedRun& run) const override {
        const float* s = &parameters[column_parameters](0, run.first);
        return HWY_DYNAMIC_DISPATCH(negative_binomial_loss)(run, s, parameter_gain,
                                                            log_theta_limit);
    }

    double size_spread_;  // the standard deviation of the log size factors
};

}  // namespace

const Family negative_binomial_family{
    .name = "nb",
    .description =
        "A negative binomial for counts, such as genes in cells. A row's total is divided out as a "
        "size factor, so it does not shape the code. Reconstructions have the typical total.",
    .default_for = "counts",
    .advice = "; if a row's total matters, use --likelihood gaussian",
    .suits = NegativeBinomial::suits,
    .design = NegativeBinomial::design,
    .load = NegativeBinomial::load};

}  // namespace latent::vae
#endif
