#include "density/marginals.hpp"

#include "density/gridded.hpp"
#include "density/mixture_sum.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::density {
namespace {

/// Below this many components, the plain sum is quicker than a grid.
constexpr Index many_components = 500;

/// Sets what grids can tell of the normal variables, and gives the points that are left for each.
std::vector<std::vector<Index>> read_grids(const LatentSpec& latent_spec,
                                           MatrixView<const float> points,
                                           const DiagonalGaussians& components, bool usable,
                                           Matrix<double>& out) {
    std::vector<std::vector<Index>> left(latent_spec.variables.size());
    parallel_queue(std::ssize(left), [&](Index v) {
        const Index unit = latent_spec.variables[v].first;
        std::optional<GriddedMixture> grids;
        if (usable && latent_spec.choices[unit] == 0) grids.emplace(components, unit);
        for (Index s = 0; s < points.rows; ++s) {
            if (const auto value = grids ? grids->log_density(points(s, unit)) : std::nullopt) {
                out(s, v) = *value;
            } else {
                left[v].push_back(s);
            }
        }
    });
    return left;
}

}  // namespace

Marginals log_marginals(const LatentSpec& latent_spec, MatrixView<const float> points,
                        const DiagonalGaussians& components, std::span<const float> log_weights) {
    const auto summed = [&](IndexRange units) {
        return log_mixture(latent_spec, units, points.column_range(units.first, units.count),
                           components, log_weights);
    };
    Marginals result{{},
                     {points.rows, std::ssize(latent_spec.groups)},
                     {points.rows, std::ssize(latent_spec.variables)}};
    const bool many = log_weights.empty() && components.mean.rows >= many_components;
    const auto left = read_grids(latent_spec, points, components, many, result.variables);
    for (Index v = 0; v < std::ssize(left); ++v) {
        const LatentSpec::Variable& variable = latent_spec.variables[v];
        Matrix<float> some(std::ssize(left[v]), variable.width());
        for (Index i = 0; i < some.rows(); ++i)
            std::copy_n(&points(left[v][i], variable.first), some.columns(), &some(i, 0));
        const auto values = log_mixture(latent_spec, {variable.first, variable.width()}, some,
                                        components, log_weights);
        for (Index i = 0; i < some.rows(); ++i) result.variables(left[v][i], v) = values[i];

        const Index g = variable.group;
        if (v > 0 && latent_spec.variables[v - 1].group == g) continue;
        const auto whole = latent_spec.is_compound(g)
                               ? summed({variable.first, latent_spec.groups[g].size})
                               : std::vector<double>();
        for (Index s = 0; s < points.rows; ++s)
            result.groups(s, g) = whole.empty() ? result.variables(s, v) : whole[s];
    }
    const auto only = result.groups.values();
    result.joint = latent_spec.groups.size() > 1 ? summed({0, latent_spec.units()})
                                                 : std::vector(only.begin(), only.end());
    return result;
}

}  // namespace latent::density
