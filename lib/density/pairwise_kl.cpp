// KL = ½ Σ_j [ log V − log v + (v + (m − M)²)/V − 1 ]  for N(m, v) and the component N(M, V)
#include "density/pairwise_kl.hpp"

#include <cassert>

#include "parallel/parallel_for.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "density/pairwise_kl.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::density::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// Sets `out` to exp(sign · logarithms), and gives the sum of the logarithms.
float exponentiate(std::span<const float> logarithms, float sign, float* out) {
    auto total = splat(0.F);
    for_each_vector<float>(std::ssize(logarithms), [&](Index j, Index count) HWY_ATTR {
        const auto values = load(&logarithms[j], count);
        total += values;
        store(hn::Exp(tag<float>, values * splat(sign)), out + j, count);
    });
    return sum<float>(total);
}

/// Posteriors that are processed together, to hide the latency of their sums.
constexpr Index unroll = 4;

void divergences(const DiagonalGaussians& posteriors, const DiagonalGaussians& components,
                 MatrixView<float> out) {
    const Index units = components.mean.columns;
    thread_local std::vector<float> scratch;
    scratch.resize((2 * lanes<float> + unroll) * units + lanes<float>);
    // One vector's worth of components at a time, transposed so that a vector runs across them.
    const MatrixView<float> centres{scratch.data(), units, lanes<float>};
    const MatrixView<float> precisions{&scratch[units * lanes<float>], units, lanes<float>};
    float* const variances = &scratch[2 * units * lanes<float>];
    float* const constants = variances + unroll * units;
    for_each_vector<float>(out.columns, [&](Index first, Index count) HWY_ATTR {
        for (Index k = 0; k < count; ++k) {
            constants[k] = exponentiate(components.log_variance.row(first + k), -1, variances) -
                           static_cast<float>(units);
            for (Index j = 0; j < units; ++j) {
                centres(j, k) = components.mean(first + k, j);
                precisions(j, k) = variances[j];
            }
        }
        std::array<float, unroll> log_determinants{};
        for (Index n = 0; n < out.rows; n += unroll) {
            std::array<const float*, unroll> means;
            std::array<Vector<float>, unroll> totals;
            for (Index i = 0; i < unroll; ++i) {
                const Index row = std::min(n + i, out.rows - 1);
                if (n == 0 || posteriors.log_variance.stride > 0)
                    log_determinants[i] =
                        exponentiate(posteriors.log_variance.row(row), 1, variances + i * units);
                means[i] = &posteriors.mean(row, 0);
                totals[i] = splat(0.F);
            }
            for (Index j = 0; j < units; ++j) {
#pragma GCC unroll 4
                for (Index i = 0; i < unroll; ++i) {
                    const auto delta = splat(means[i][j]) - load(&centres(j, 0));
                    totals[i] =
                        hn::MulAdd(hn::MulAdd(delta, delta, splat(variances[i * units + j])),
                                   load(&precisions(j, 0)), totals[i]);
                }
            }
            for (Index i = 0; i < std::min(unroll, out.rows - n); ++i)
                store((totals[i] + (load(constants) - splat(log_determinants[i]))) * splat(0.5F),
                      &out(n + i, first), count);
        }
    });
}

/// For `size` units from `first` on.
void add_gradient(const DiagonalGaussians& posteriors, const DiagonalGaussians& components,
                  MatrixView<const float> weights, const Diagonal<float>& by_posteriors,
                  const Diagonal<float>& by_components, Index first, Index size) {
    // For each component: M, 1/V, and the gradients by M and log V.
    thread_local Matrix<float> scratch;
    constexpr Index width = lanes<float>;
    scratch.reshape(weights.columns, 4 * width);
    const auto terms = scratch.view();
    for_each_vector<float>(size, [&](Index offset, Index count) HWY_ATTR {
        const Index j = first + offset;
        const auto add = [&](Vector<float> values, float* to)
                             HWY_ATTR { store(load(to, count) + values, to, count); };
        fill(terms, 0);
        for (Index k = 0; k < weights.columns; ++k) {
            store(load(&components.mean(k, j), count), &terms(k, 0));
            store(hn::Exp(tag<float>, hn::Neg(load(&components.log_variance(k, j), count))),
                  &terms(k, width));
        }
        for (Index n = 0; n < weights.rows; ++n) {
            const auto mean = load(&posteriors.mean(n, j), count);
            const auto variance = hn::Exp(tag<float>, load(&posteriors.log_variance(n, j), count));
            auto by_mean = splat(0.F);
            auto by_log_variance = splat(0.F);
            for (Index k = 0; k < weights.columns; ++k) {
                if (std::abs(weights(n, k)) < 1e-10F) continue;  // most weights are negligible
                float* const term = &terms(k, 0);
                const auto weight = splat(weights(n, k));
                const auto delta = mean - load(term);
                const auto mean_term = weight * delta * load(term + width);
                const auto variance_term = weight * (variance * load(term + width) - splat(1.F));
                by_mean += mean_term;
                by_log_variance += variance_term;
                store(load(term + 2 * width) - mean_term, term + 2 * width);
                store(load(term + 3 * width) - variance_term - delta * mean_term, term + 3 * width);
            }
            add(by_mean, &by_posteriors.mean(n, j));
            add(by_log_variance * splat(0.5F), &by_posteriors.log_variance(n, j));
        }
        for (Index k = 0; k < weights.columns; ++k) {
            add(load(&terms(k, 2 * width)), &by_components.mean(k, j));
            add(load(&terms(k, 3 * width)) * splat(0.5F), &by_components.log_variance(k, j));
        }
    });
}

}  // namespace
}  // namespace latent::density::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::density {

HWY_EXPORT(divergences);
HWY_EXPORT(add_gradient);

void pairwise_kl(const DiagonalGaussians& posteriors, const DiagonalGaussians& components,
                 MatrixView<float> out) {
    assert(posteriors.mean.columns == components.mean.columns);
    assert(out.rows <= posteriors.mean.rows && out.columns <= components.mean.rows);
    parallel_ranges(out.rows, 128, [&](Index first, Index count) {
        HWY_DYNAMIC_DISPATCH(divergences)
        (posteriors.row_range(first, count), components, out.row_range(first, count));
    });
}

void add_pairwise_kl_gradient(const DiagonalGaussians& posteriors,
                              const DiagonalGaussians& components, MatrixView<const float> weights,
                              const Diagonal<float>& by_posteriors,
                              const Diagonal<float>& by_components) {
    parallel_ranges(components.mean.columns, 16, [&](Index first, Index count) {
        HWY_DYNAMIC_DISPATCH(add_gradient)
        (posteriors, components, weights, by_posteriors, by_components, first, count);
    });
}

}  // namespace latent::density
#endif
