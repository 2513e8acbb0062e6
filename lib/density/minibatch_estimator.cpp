// For one sample at a time; a vector runs across the posteriors of the batch.
#include "density/minibatch_estimator.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "parallel/parallel_for.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "density/minibatch_estimator.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::density::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// Its matrices have a row for each unit or variable, and a column for each posterior. Constants
/// that cancel are left out of the densities.
class Estimator {
public:
    static Estimator& for_this_thread() {
        thread_local Estimator estimator;
        return estimator;
    }

    void prepare(const LatentSpec& spec, const PosteriorBatch& batch) {
        const Index rows = batch.samples.rows;
        padded_rows_ = round_up(rows, lanes<float>);
        for (auto* matrix : {&mean_, &precision_, &log_normaliser_, &by_mean_, &by_log_variance_,
                             &densities_, &by_log_density_}) {
            matrix->reshape(spec.units(), padded_rows_);
            fill(matrix->view(), 0);
        }
        for (auto* vector : {&joint_, &group_, &responsibilities_}) vector->resize(padded_rows_);
        for (Index n = 0; n < rows; ++n) {
            for (Index j = 0; j < spec.units(); ++j) {
                const float log_variance = batch.posteriors.log_variance(n, j);
                mean_(j, n) = batch.posteriors.mean(n, j);
                precision_(j, n) = spec.choices[j] > 0 ? 0 : std::exp(-log_variance);
                log_normaliser_(j, n) = spec.choices[j] > 0 ? log_variance : -log_variance / 2;
            }
        }
        const auto all = static_cast<double>(std::max(batch.population, rows));
        own_weight_ = rows == 1 ? 0 : static_cast<float>(-std::log(all));
        log_weights_.assign(padded_rows_, -1e30F);
        if (rows > 1)
            std::fill_n(log_weights_.begin(), rows,
                        std::log((all - 1) / all / static_cast<double>(rows - 1)));
    }

    /// With `weights`, leaves in by_log_density_ the gradient by each log density.
    KlTerms estimate(const LatentSpec& spec, std::span<const float> z, Index row,
                     const KlTerms* weights) {
        const float other_weight = std::exchange(log_weights_[row], own_weight_);
        const KlTerms w = weights ? *weights : KlTerms();
        const Index variables = std::ssize(spec.variables);
        if (weights) fill(by_log_density_.view(), 0);
        std::ranges::fill(joint_, 0);
        float all_groups = 0;
        float all_variables = 0;
        for (Index v = 0, g = 0; v < variables; ++g) {
            const bool compound = spec.is_compound(g);
            const Index first = v;
            if (compound) std::ranges::fill(group_, 0);
            for (; v < variables && spec.variables[v].group == g; ++v) {
                log_density(spec.variables[v], z, &densities_(v, 0));
                add(&densities_(v, 0), 1, joint_.data());
                if (compound) add(&densities_(v, 0), 1, group_.data());
                const float own = log_sum_exp(
                    &densities_(v, 0),
                    compound ? -w.within_group_correlation : -w.total_correlation, v, v + 1);
                all_variables += own;
                if (!compound) all_groups += own;
            }
            if (compound)
                all_groups += log_sum_exp(
                    group_.data(), w.within_group_correlation - w.total_correlation, first, v);
        }
        const float whole =
            log_sum_exp(joint_.data(), w.total_correlation - w.mutual_information, 0, variables);
        for (Index v = 0; v < variables; ++v) by_log_density_(v, row) += w.mutual_information;
        log_weights_[row] = other_weight;
        return {joint_[row] - whole, whole - all_groups, all_groups - all_variables};
    }

    void backward(const LatentSpec& spec, std::span<const float> z, std::span<float> by_z) {
        for (Index v = 0; v < std::ssize(spec.variables); ++v) {
            const LatentSpec::Variable& variable = spec.variables[v];
            if (variable.choices > 0) continue;
            const Index j = variable.first;
            auto total = splat(0.F);
            for (Index n = 0; n < padded_rows_; n += lanes<float>) {
                const auto upstream = load(&by_log_density_(v, n));
                const auto delta = splat(z[j]) - load(&mean_(j, n));
                const auto mean_term = upstream * delta * load(&precision_(j, n));
                total += mean_term;
                store(load(&by_mean_(j, n)) + mean_term, &by_mean_(j, n));
                store(load(&by_log_variance_(j, n)) + (mean_term * delta - upstream) * splat(0.5F),
                      &by_log_variance_(j, n));
            }
            by_z[j] -= sum<float>(total);
        }
    }

    void add_gradient_to(const Diagonal<float>& by_posteriors) const {
        for (Index n = 0; n < by_posteriors.mean.rows; ++n) {
            for (Index j = 0; j < mean_.rows(); ++j) {
                by_posteriors.mean(n, j) += by_mean_(j, n);
                by_posteriors.log_variance(n, j) += by_log_variance_(j, n);
            }
        }
    }

private:
    void add(const float* from, float factor, float* to) const {
        for (Index n = 0; n < padded_rows_; n += lanes<float>)
            store(hn::MulAdd(load(from + n), splat(factor), load(to + n)), to + n);
    }

    void log_density(const LatentSpec::Variable& variable, std::span<const float> z,
                     float* out) const {
        const auto units = z.subspan(variable.first, variable.choices);  // none if it is normal
        const Index j = std::ranges::max_element(units) - z.begin();
        for (Index n = 0; n < padded_rows_; n += lanes<float>) {
            const auto delta = splat(z[j]) - load(&mean_(j, n));
            store(hn::NegMulAdd(delta * splat(0.5F), delta * load(&precision_(j, n)),
                                load(&log_normaliser_(j, n))),
                  out + n);
        }
    }

    /// log Σ weight · density. Adds `factor` times its gradient to the variables [first, end).
    float log_sum_exp(const float* log_densities, float factor, Index first, Index end) {
        auto largest = splat(-1e30F);
        for (Index n = 0; n < padded_rows_; n += lanes<float>)
            largest = hn::Max(largest, load(log_densities + n) + load(&log_weights_[n]));
        largest = hn::MaxOfLanes(tag<float>, largest);
        auto totals = splat(0.F);
        for (Index n = 0; n < padded_rows_; n += lanes<float>) {
            const auto shifted = load(log_densities + n) + load(&log_weights_[n]) - largest;
            // A distant posterior must get exactly 0, as its gradient grows with the distance.
            const auto responsibility = hn::IfThenZeroElse(
                shifted < splat(-30.F), exp2(shifted * splat(std::numbers::log2e_v<float>)));
            store(responsibility, &responsibilities_[n]);
            totals += responsibility;
        }
        const auto total = sum<float>(totals);
        for (Index v = first; factor != 0 && v < end; ++v)
            add(responsibilities_.data(), factor / total, &by_log_density_(v, 0));
        return hn::GetLane(largest) + std::log(total);
    }

    Index padded_rows_ = 0;
    float own_weight_ = 0;
    std::vector<float> log_weights_;
    Matrix<float> mean_;
    Matrix<float> precision_;
    Matrix<float> log_normaliser_;
    Matrix<float> by_mean_;
    Matrix<float> by_log_variance_;
    Matrix<float> densities_;
    Matrix<float> by_log_density_;
    std::vector<float> joint_;
    std::vector<float> group_;
    std::vector<float> responsibilities_;
};

void estimate_rows(const LatentSpec& spec, const PosteriorBatch& batch, std::span<KlTerms> out,
                   const PosteriorBatchGradient* gradient) {
    const Index rows = batch.samples.rows;
    const Index parts = std::clamp<Index>(rows / 32, 1, thread_count());
    parallel_in_order(
        parts,
        [&](Index part, int /*thread*/) HWY_ATTR {
            Estimator& estimator = Estimator::for_this_thread();
            estimator.prepare(spec, batch);
            for (Index row = rows * part / parts; row < rows * (part + 1) / parts; ++row) {
                out[row] = estimator.estimate(spec, batch.samples.row(row), row,
                                              gradient ? &gradient->weights : nullptr);
                if (gradient)
                    estimator.backward(spec, batch.samples.row(row), gradient->by_samples.row(row));
            }
        },
        [&](int /*thread*/) HWY_ATTR {
            if (gradient)
                Estimator::for_this_thread().add_gradient_to(
                    gradient->by_posteriors.row_range(0, rows));
        });
}

}  // namespace
}  // namespace latent::density::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::density {

HWY_EXPORT(estimate_rows);

void estimate_kl_terms(const LatentSpec& spec, const PosteriorBatch& batch, std::span<KlTerms> out,
                       const PosteriorBatchGradient* gradient) {
    HWY_DYNAMIC_DISPATCH(estimate_rows)(spec, batch, out, gradient);
}

}  // namespace latent::density
#endif
