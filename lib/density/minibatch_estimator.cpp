// For one draw at a time; a vector runs across the posteriors of the batch.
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

    void prepare(const LatentSpec& latent_spec, const PosteriorBatch& batch) {
        const Index rows = batch.samples.rows;
        size_ = round_up(rows, lanes<float>);
        for (auto* matrix :
             {&mean_, &precision_, &level_, &by_mean_, &by_log_variance_, &densities_, &pulls_}) {
            matrix->reshape(latent_spec.units(), size_);
            fill(matrix->view(), 0);
        }
        for (auto* vector : {&joint_, &group_, &shares_}) vector->resize(size_);
        for (Index n = 0; n < rows; ++n) {
            for (Index j = 0; j < latent_spec.units(); ++j) {
                const float log_variance = batch.posteriors.log_variance(n, j);
                mean_(j, n) = batch.posteriors.mean(n, j);
                precision_(j, n) = latent_spec.choices[j] > 0 ? 0 : std::exp(-log_variance);
                level_(j, n) = latent_spec.choices[j] > 0 ? log_variance : -log_variance / 2;
            }
        }
        const auto all = static_cast<double>(std::max(batch.population, rows));
        own_weight_ = rows == 1 ? 0 : static_cast<float>(-std::log(all));
        log_weights_.assign(size_, -1e30F);
        if (rows > 1)
            std::fill_n(log_weights_.begin(), rows,
                        std::log((all - 1) / all / static_cast<double>(rows - 1)));
    }

    /// With `weights`, leaves in pulls_ the gradient by each log density.
    KlTerms estimate(const LatentSpec& latent_spec, std::span<const float> z, Index row,
                     const KlTerms* weights) {
        const float other_weight = std::exchange(log_weights_[row], own_weight_);
        const KlTerms w = weights ? *weights : KlTerms();
        const Index variables = std::ssize(latent_spec.variables);
        if (weights) fill(pulls_.view(), 0);
        std::ranges::fill(joint_, 0);
        float all_groups = 0;
        float all_variables = 0;
        for (Index v = 0, g = 0; v < variables; ++g) {
            const bool compound = latent_spec.is_compound(g);
            const Index first = v;
            if (compound) std::ranges::fill(group_, 0);
            for (; v < variables && latent_spec.variables[v].group == g; ++v) {
                score(latent_spec.variables[v], z, &densities_(v, 0));
                add(&densities_(v, 0), 1, joint_.data());
                if (compound) add(&densities_(v, 0), 1, group_.data());
                const float own =
                    mix(&densities_(v, 0),
                        compound ? -w.within_group_correlation : -w.total_correlation, v, v + 1);
                all_variables += own;
                if (!compound) all_groups += own;
            }
            if (compound)
                all_groups +=
                    mix(group_.data(), w.within_group_correlation - w.total_correlation, first, v);
        }
        const float whole =
            mix(joint_.data(), w.total_correlation - w.mutual_information, 0, variables);
        for (Index v = 0; v < variables; ++v) pulls_(v, row) += w.mutual_information;
        log_weights_[row] = other_weight;
        return {joint_[row] - whole, whole - all_groups, all_groups - all_variables};
    }

    void pass_back(const LatentSpec& latent_spec, std::span<const float> z, std::span<float> by_z) {
        for (Index v = 0; v < std::ssize(latent_spec.variables); ++v) {
            const LatentSpec::Variable& variable = latent_spec.variables[v];
            if (variable.choices > 0) continue;
            const Index j = variable.first;
            auto total = splat(0.F);
            for (Index n = 0; n < size_; n += lanes<float>) {
                const auto pull = load(&pulls_(v, n));
                const auto apart = splat(z[j]) - load(&mean_(j, n));
                const auto force = pull * apart * load(&precision_(j, n));
                total += force;
                store(load(&by_mean_(j, n)) + force, &by_mean_(j, n));
                store(load(&by_log_variance_(j, n)) + (force * apart - pull) * splat(0.5F),
                      &by_log_variance_(j, n));
            }
            by_z[j] -= sum<float>(total);
        }
    }

    void finish(const Diagonal<float>& by_posteriors) const {
        for (Index n = 0; n < by_posteriors.mean.rows; ++n) {
            for (Index j = 0; j < mean_.rows(); ++j) {
                by_posteriors.mean(n, j) += by_mean_(j, n);
                by_posteriors.log_variance(n, j) += by_log_variance_(j, n);
            }
        }
    }

private:
    static Index chosen(const LatentSpec::Variable& variable, std::span<const float> z) {
        return std::ranges::max_element(z.subspan(variable.first, variable.choices)) - z.begin();
    }

    void add(const float* from, float factor, float* to) const {
        for (Index n = 0; n < size_; n += lanes<float>)
            store(hn::MulAdd(load(from + n), splat(factor), load(to + n)), to + n);
    }

    void score(const LatentSpec::Variable& variable, std::span<const float> z, float* out) const {
        const Index j = variable.choices > 0 ? chosen(variable, z) : variable.first;
        for (Index n = 0; n < size_; n += lanes<float>) {
            const auto apart = splat(z[j]) - load(&mean_(j, n));
            store(hn::NegMulAdd(apart * splat(0.5F), apart * load(&precision_(j, n)),
                                load(&level_(j, n))),
                  out + n);
        }
    }

    /// log Σ weight · density. Adds `factor` times its gradient to the pulls of variables [first,
    /// end).
    float mix(const float* log_densities, float factor, Index first, Index end) {
        auto largest = splat(-1e30F);
        for (Index n = 0; n < size_; n += lanes<float>)
            largest = hn::Max(largest, load(log_densities + n) + load(&log_weights_[n]));
        largest = hn::MaxOfLanes(tag<float>, largest);
        auto totals = splat(0.F);
        for (Index n = 0; n < size_; n += lanes<float>) {
            const auto excess = load(log_densities + n) + load(&log_weights_[n]) - largest;
            // What is left of a distant posterior must be nothing, as its pull grows with the
            // distance.
            const auto share = hn::IfThenZeroElse(
                excess < splat(-30.F), exp2(excess * splat(std::numbers::log2e_v<float>)));
            store(share, &shares_[n]);
            totals += share;
        }
        const auto total = sum<float>(totals);
        for (Index v = first; factor != 0 && v < end; ++v)
            add(shares_.data(), factor / total, &pulls_(v, 0));
        return hn::GetLane(largest) + std::log(total);
    }

    Index size_ = 0;
    float own_weight_ = 0;
    std::vector<float> log_weights_;
    Matrix<float> mean_;
    Matrix<float> precision_;
    Matrix<float> level_;
    Matrix<float> by_mean_;
    Matrix<float> by_log_variance_;
    Matrix<float> densities_;
    Matrix<float> pulls_;
    std::vector<float> joint_;
    std::vector<float> group_;
    std::vector<float> shares_;
};

void estimate_rows(const LatentSpec& latent_spec, const PosteriorBatch& batch,
                   std::span<KlTerms> out, const PosteriorBatchGradient* gradient) {
    const Index rows = batch.samples.rows;
    const Index parts = std::clamp<Index>(rows / 32, 1, thread_count());
    parallel_in_order(
        parts,
        [&](Index part, int /*thread*/) HWY_ATTR {
            Estimator& estimator = Estimator::for_this_thread();
            estimator.prepare(latent_spec, batch);
            for (Index row = rows * part / parts; row < rows * (part + 1) / parts; ++row) {
                out[row] = estimator.estimate(latent_spec, batch.samples.row(row), row,
                                              gradient ? &gradient->weights : nullptr);
                if (gradient)
                    estimator.pass_back(latent_spec, batch.samples.row(row),
                                        gradient->by_samples.row(row));
            }
        },
        [&](int /*thread*/) HWY_ATTR {
            if (gradient)
                Estimator::for_this_thread().finish(gradient->by_posteriors.row_range(0, rows));
        });
}

}  // namespace
}  // namespace latent::density::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::density {

HWY_EXPORT(estimate_rows);

void estimate_kl_terms(const LatentSpec& latent_spec, const PosteriorBatch& batch,
                       std::span<KlTerms> out, const PosteriorBatchGradient* gradient) {
    HWY_DYNAMIC_DISPATCH(estimate_rows)(latent_spec, batch, out, gradient);
}

}  // namespace latent::density
#endif
