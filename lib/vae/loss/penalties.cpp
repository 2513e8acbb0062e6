#include "vae/loss/penalties.hpp"

#include <array>
#include <cassert>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "density/reliability.hpp"
#include "math/eigen.hpp"

namespace latent::vae {
namespace {

/// The log of an unbiased q(z) is too low, so `mi` from a batch of B out of N rows is too high on
/// average. With all B posteriors weighed equally it would be too low (Poole and others, 2019). The
/// gap between the two, log((e^mi (N − B) + N (B − 1)) / (B (N − 1))), thus bounds the bias.
double bias_bound(double mi, Index batch, Index population) {
    if (batch >= population) return 0;
    const auto b = static_cast<double>(batch);
    const auto n = static_cast<double>(population);
    if (batch == 1) return std::log(n);
    return std::log((std::exp(std::min(mi, std::log(n))) * (n - b) + n * (b - 1)) / (b * (n - 1)));
}

class KlDecomposition : public Term {
public:
    KlDecomposition(const density::KlTerms& weights, Index rows)
        : weights_(weights), population_(rows) {}

    std::string name() const override { return "reweighting"; }

    // Without weights it serves only the trace. It then measures a sample of each epoch's rows, and
    // cuts up large batches, since the cost is the square of their size.
    void evaluate(const Step& step, float weight, std::span<float> losses) override {
        constexpr double traced_rows = 8192;
        constexpr Index traced_batch_size = 256;
        const auto kl = step.previous_losses;
        assert(kl.size() == losses.size());
        if (step.gradient) {
            kl_sum_ += std::reduce(kl.begin(), kl.end(), 0.0);
            rows_seen_ += static_cast<double>(kl.size());
        }
        const bool trace_only = weights_ == density::KlTerms();
        const bool due = sums_.back() < traced_rows * rows_seen_ / static_cast<double>(population_);
        if (trace_only && !(step.gradient && due)) {
            std::ranges::fill(losses, 0);
            return;
        }

        parts_.resize(losses.size());
        const auto& [mi, tc, group_tc] = weights_;
        const Index size = trace_only ? traced_batch_size : std::ssize(losses);
        for (Index first = 0; first < std::ssize(losses); first += size) {
            const Index count = std::min(size, std::ssize(losses) - first);
            const density::PosteriorBatch batch{
                density::DiagonalGaussians{step.codes.mean, step.codes.log_variance}.row_range(
                    first, count),
                step.codes.sample.view().row_range(first, count), population_};
            std::optional<density::PosteriorBatchGradient> gradient;
            if (Codes* by = step.code_gradients; by && !trace_only)
                gradient = {{weight * mi, weight * tc, weight * group_tc},
                            {by->mean, by->log_variance},
                            by->sample};
            estimate_kl_terms(step.model.posterior.latent_spec(), batch,
                              std::span(parts_).subspan(first), gradient ? &*gradient : nullptr);
            for (Index i = first; step.gradient && i < first + count; ++i)
                bias_sum_ += bias_bound(parts_[i].mutual_information, count, population_);
        }

        for (Index i = 0; i < std::ssize(losses); ++i) {
            const auto& [row_mi, row_tc, row_group_tc] = parts_[i];
            const std::array<double, 5> row{row_mi, row_tc, row_group_tc, kl[i], 1};
            losses[i] = mi * row_mi + tc * row_tc + group_tc * row_group_tc;
            if (step.gradient) std::ranges::transform(row, sums_, sums_.begin(), std::plus());
        }
    }

    std::vector<std::pair<std::string, double>> end_epoch() override {
        const auto [mi, tc, group_tc, kl, rows] = std::exchange(sums_, {});
        // The parts add up to the KL of all rows, also where only some were measured.
        const double mean_kl = std::exchange(kl_sum_, 0) / std::exchange(rows_seen_, 0);
        const double scale = kl > 0 ? mean_kl / kl : 1 / rows;
        const bool saturated = density::is_saturated(mi / rows, std::log(population_));
        return {{"mutual_information", mi * scale},
                {"total_correlation", tc * scale},
                {"within_group_correlation", group_tc * scale},
                {"dimension_kl", (kl - mi - tc - group_tc) * scale},
                {"bias_bound", std::exchange(bias_sum_, 0) / rows},
                {"saturated", saturated ? 1 : 0}};
    }

    Record save() const override {
        return {{{"kl", kl_sum_}, {"rows", rows_seen_}, {"bias", bias_sum_}},
                {{"sums", Array::of(sums_)}}};
    }
    void restore(const Record& state) override {
        std::ranges::copy(state.numbers("sums", {5}), sums_.begin());
        kl_sum_ = state.number("kl");
        rows_seen_ = state.number("rows");
        bias_sum_ = state.number("bias");
    }

private:
    density::KlTerms weights_;
    Index population_;
    std::vector<density::KlTerms> parts_;
    std::array<double, 5> sums_{};  // the three parts, the KL and the number of the measured rows
    double bias_sum_ = 0;           // over the same rows
    double kl_sum_ = 0;
    double rows_seen_ = 0;
};

class Capacity : public Term {
public:
    Capacity(double capacity, Index rising_epochs)
        : capacity_(capacity), rising_epochs_(rising_epochs) {}

    std::string name() const override { return "capacity"; }

    // Validation is against the final capacity, so that epochs can be compared.
    void evaluate(const Step& step, float weight, std::span<float> losses) override {
        double excess = -capacity_ * (step.gradient ? ramp_ : 1);
        kl_->evaluate(step, 0, losses);
        for (const float kl : losses) excess += kl / static_cast<double>(losses.size());
        kl_->evaluate(step, excess > 0 ? weight : -weight, losses);
        std::ranges::fill(losses, std::abs(excess));
    }

    void begin_epoch(Model& /*model*/, Index epoch) override {
        ramp_ = std::min(static_cast<double>(epoch + 1) / static_cast<double>(rising_epochs_), 1.0);
    }
    Record save() const override { return {{{"ramp", ramp_}}, {}}; }
    void restore(const Record& state) override { ramp_ = state.number("ramp"); }

private:
    std::shared_ptr<Term> kl_ = standard_prior_term();
    double capacity_;
    Index rising_epochs_;
    double ramp_ = 1;
};

// With k = exp(−d²/J), the means over the prior are known: E k(z, ·) = (J / (J + 2))^(J/2) ·
// exp(−|z|² / (J + 2)), and E k(·, ·) = (J / (J + 4))^(J/2).
class Mmd : public Term {
public:
    std::string name() const override { return "mmd"; }

    void evaluate(const Step& step, float weight, std::span<float> losses) override {
        const Matrix<float>& z = step.codes.sample;
        const Index rows = std::ssize(losses);
        std::ranges::fill(losses, 0);
        if (rows < 2) return;
        const auto units = static_cast<float>(z.columns());
        const auto pairs = static_cast<float>(rows - 1);
        double total = 0;
        for (Index a = 0; a < rows; ++a) {
            const auto own = as_eigen(z.row(a));
            const float to_prior = std::pow(units / (units + 2), units / 2) *
                                   std::exp(-own.squaredNorm() / (units + 2));
            total += std::pow(units / (units + 4), units / 2) - 2 * to_prior;
            for (Index j = 0; step.gradient && j < z.columns(); ++j)
                step.code_gradients->sample(a, j) += weight * 4 * to_prior * z(a, j) / (units + 2);
            for (Index b = 0; b < a; ++b) {
                const auto delta = own - as_eigen(z.row(b));
                const float kernel = 2 * std::exp(-delta.squaredNorm() / units) / pairs;
                total += kernel;
                if (!step.gradient) continue;
                const auto slope = weight * kernel * 2 / units * delta;
                as_eigen(step.code_gradients->sample.row(a)) -= slope;
                as_eigen(step.code_gradients->sample.row(b)) += slope;
            }
        }
        std::ranges::fill(losses, total / static_cast<double>(rows));
    }
};

class DipPenalty : public Term {
public:
    DipPenalty(double diagonal, bool with_variances)
        : diagonal_(static_cast<float>(diagonal)), with_variances_(with_variances) {}

    std::string name() const override { return "covariance"; }

    void evaluate(const Step& step, float weight, std::span<float> losses) override {
        const Index rows = std::ssize(losses);
        const Index units = step.codes.mean.columns();
        const auto count = static_cast<float>(rows);
        centred_.reshape(units, std::ssize(losses));
        for (Index j = 0; j < units; ++j) {
            for (Index i = 0; i < rows; ++i) centred_(j, i) = step.codes.mean(i, j);
            const float centre =
                std::reduce(centred_.row(j).begin(), centred_.row(j).end()) / count;
            for (float& value : centred_.row(j)) value -= centre;
        }
        float total = 0;
        for (Index j = 0; j < units; ++j) {
            for (Index k = 0; k < units; ++k) {
                const bool noisy = j == k && with_variances_;
                float error = as_eigen(centred_.row(j)).dot(as_eigen(centred_.row(k)));
                for (Index i = 0; noisy && i < rows; ++i)
                    error += std::exp(step.codes.log_variance(i, j));
                error = error / count - (j == k ? 1.F : 0.F);
                const float slope = (j == k ? diagonal_ : 1) * error;
                total += slope * error;
                for (Index i = 0; step.gradient && i < rows; ++i) {
                    step.code_gradients->mean(i, j) += 4 * weight * slope * centred_(k, i);
                    if (noisy)
                        step.code_gradients->log_variance(i, j) +=
                            2 * weight * slope * std::exp(step.codes.log_variance(i, j));
                }
            }
        }
        std::ranges::fill(losses, total);
    }

private:
    float diagonal_;
    bool with_variances_;
    Matrix<float> centred_;  // [J×B]
};

}  // namespace

std::shared_ptr<Term> kl_decomposition_term(const density::KlTerms& weights, Index rows) {
    return std::make_shared<KlDecomposition>(weights, rows);
}

std::shared_ptr<Term> capacity_term(double capacity, Index rising_epochs) {
    return std::make_shared<Capacity>(capacity, rising_epochs);
}

std::shared_ptr<Term> mmd_term() {
    return std::make_shared<Mmd>();
}

std::shared_ptr<Term> dip_term(double diagonal, bool with_variances) {
    return std::make_shared<DipPenalty>(diagonal, with_variances);
}

}  // namespace latent::vae
