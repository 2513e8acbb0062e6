#include "density/marginals.hpp"

#include "density/mixture_sum.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::density {

std::vector<Index> MarginalDensity::read_grids(Index variable, MatrixView<const float> points,
                                               Matrix<double>& out) {
    constexpr Index min_components = 500;        // with fewer, the direct sum is quicker
    constexpr Index max_cached_cells = 1 << 22;  // 32 MB, unless the components take more
    const Index count = components_.mean.rows;
    const Index unit = spec_.variables[variable].first;
    auto& grids = grids_[variable];
    if (!grids && log_weights_.empty() && count >= min_components && spec_.choices[unit] == 0)
        grids.emplace(components_, unit);
    std::vector<Index> left;
    for (Index s = 0; s < points.rows; ++s) {
        if (const auto value = grids ? grids->log_density(points(s, unit)) : std::nullopt) {
            out(s, variable) = *value;
        } else {
            left.push_back(s);
        }
    }
    if (grids && grids->cells() > std::max(count, max_cached_cells / out.columns())) grids.reset();
    return left;
}

Marginals MarginalDensity::evaluate(MatrixView<const float> points) {
    const auto direct_sum = [&](IndexRange units) {
        return log_mixture(spec_, units, points.column_range(units.first, units.count), components_,
                           log_weights_);
    };
    const Index variables = std::ssize(spec_.variables);
    Marginals result{{}, {points.rows, std::ssize(spec_.groups)}, {points.rows, variables}};
    std::vector<std::vector<Index>> left(variables);
    parallel_queue(variables, [&](Index v) { left[v] = read_grids(v, points, result.variables); });
    for (Index v = 0; v < variables; ++v) {
        const LatentSpec::Variable& variable = spec_.variables[v];
        Matrix<float> rest(std::ssize(left[v]), variable.width());
        for (Index i = 0; i < rest.rows(); ++i)
            std::copy_n(&points(left[v][i], variable.first), rest.columns(), &rest(i, 0));
        const auto values =
            log_mixture(spec_, {variable.first, variable.width()}, rest, components_, log_weights_);
        for (Index i = 0; i < rest.rows(); ++i) result.variables(left[v][i], v) = values[i];

        const Index g = variable.group;
        if (v > 0 && spec_.variables[v - 1].group == g) continue;
        const auto group = spec_.is_compound(g) ? direct_sum({variable.first, spec_.groups[g].size})
                                                : std::vector<double>();
        for (Index s = 0; s < points.rows; ++s)
            result.groups(s, g) = group.empty() ? result.variables(s, v) : group[s];
    }
    const auto only = result.groups.values();
    result.joint = spec_.groups.size() > 1 ? direct_sum({0, spec_.units()})
                                           : std::vector(only.begin(), only.end());
    return result;
}

}  // namespace latent::density
