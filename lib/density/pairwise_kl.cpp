// KL = ½ Σ_j [ log V − log v + (v + (m − M)²)/V − 1 ]  for N(m, v) and the component N(M, V)
#include "density/pairwise_kl.hpp"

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

/// Posteriors that meet the components together, to hide the latency of their sums.
constexpr Index group = 4;

void divergences(const DiagonalGaussians& posteriors, const DiagonalGaussians& components,
                 MatrixView<float> out) {
    const Index units = components.mean.columns;
    thread_local std::vector<float> room;
    room.resize((2 * lanes<float> + group) * units + lanes<float>);
    // One vector's worth of components at a time, turned so that they run along the rows.
    const MatrixView<float> centres{room.data(), units, lanes<float>};
    const MatrixView<float> precisions{&room[units * lanes<float>], units, lanes<float>};
    float* const variances = &room[2 * units * lanes<float>];
    float* const constants = variances + group * units;
    for_each_vector<float>(out.columns, [&](Index first, Index count) HWY_ATTR {
        for (Index k = 0; k < count; ++k) {
            constants[k] = exponentiate(components.log_variance.row(first + k), -1, variances) -
                           static_cast<float>(units);
            for (Index j = 0; j < units; ++j) {
                centres(j, k) = components.mean(first + k, j);
                precisions(j, k) = variances[j];
            }
        }
        std::array<float, group> own{};
        for (Index n = 0; n < out.rows; n += group) {
            std::array<const float*, group> means;
            std::array<Vector<float>, group> totals;
            for (Index i = 0; i < group; ++i) {
                const Index row = std::min(n + i, out.rows - 1);
                if (n == 0 || posteriors.log_variance.stride > 0)
                    own[i] =
                        exponentiate(posteriors.log_variance.row(row), 1, variances + i * units);
                means[i] = &posteriors.mean(row, 0);
                totals[i] = splat(0.F);
            }
            for (Index j = 0; j < units; ++j) {
#pragma GCC unroll 4
                for (Index i = 0; i < group; ++i) {
                    const auto apart = splat(means[i][j]) - load(&centres(j, 0));
                    totals[i] =
                        hn::MulAdd(hn::MulAdd(apart, apart, splat(variances[i * units + j])),
                                   load(&precisions(j, 0)), totals[i]);
                }
            }
            for (Index i = 0; i < std::min(group, out.rows - n); ++i)
                store((totals[i] + (load(constants) - splat(own[i]))) * splat(0.5F),
                      &out(n + i, first), count);
        }
    });
}

/// For `size` units from `first` on.
void add_gradient(const DiagonalGaussians& posteriors, const DiagonalGaussians& components,
                  MatrixView<const float> weights, const Diagonal<float>& by_posteriors,
                  const Diagonal<float>& by_components, Index first, Index size) {
    thread_local Matrix<float>
        room;  // for each component: M, 1/V, and the gradients by M and log V
    constexpr Index width = lanes<float>;
    room.reshape(weights.columns, 4 * width);
    const auto terms = room.view();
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
            auto by_spread = splat(0.F);
            for (Index k = 0; k < weights.columns; ++k) {
                if (std::abs(weights(n, k)) < 1e-10F) continue;  // most are
                float* const term = &terms(k, 0);
                const auto weight = splat(weights(n, k));
                const auto apart = mean - load(term);
                const auto pull = weight * apart * load(term + width);
                const auto excess = weight * (variance * load(term + width) - splat(1.F));
                by_mean += pull;
                by_spread += excess;
                store(load(term + 2 * width) - pull, term + 2 * width);
                store(load(term + 3 * width) - excess - apart * pull, term + 3 * width);
            }
            add(by_mean, &by_posteriors.mean(n, j));
            add(by_spread * splat(0.5F), &by_posteriors.log_variance(n, j));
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
namespace {

HWY_EXPORT(divergences);
HWY_EXPORT(add_gradient);

}  // namespace

void pairwise_kl(const DiagonalGaussians& posteriors, const DiagonalGaussians& components,
                 MatrixView<float> out) {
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
