#include "density/marginals.hpp"

#include <numbers>

#include "density/mixture_sum.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::density {
namespace {

constexpr double cutoff = 7;   // standard deviations; the tails beyond hold 3e-12
constexpr double margin = 32;  // cells; a standard deviation is at most 4
constexpr double max_cells = 1 << 20;

/// Calls `visit(g, N(g; centre, variance))` on the cells within the cutoff. A recurrence gives each
/// value from the last, without an exp().
template <class Visit>
void for_each_cell(double centre, double variance, Index cells, const Visit& visit) {
    const double deviation = std::sqrt(variance);
    const double first = std::max(std::ceil(centre - cutoff * deviation), 0.0);
    const double last = std::min(centre + cutoff * deviation, static_cast<double>(cells - 1));
    if (!(first <= last)) return;
    const double offset = first - centre;
    const double precision = 1 / variance;
    double value =
        std::exp(-offset * offset * precision / 2) / (deviation * std::sqrt(2 * std::numbers::pi));
    double ratio = std::exp(-(offset + 0.5) * precision);
    const double factor = std::exp(-precision);
    for (auto g = static_cast<Index>(first); g <= static_cast<Index>(last); ++g) {
        visit(g, value);
        value *= ratio;
        ratio *= factor;
    }
}

int octave(double log_variance) {
    return static_cast<int>(std::floor(log_variance * std::numbers::log2e / 2));
}

}  // namespace

double GriddedMixture::Grid::coordinate(double z) const {
    return (z - min) / spacing + margin;
}

GriddedMixture::GriddedMixture(const DiagonalGaussians& components, Index unit) {
    const Index count = components.mean.rows;
    for (Index n = 0; n < count; ++n) {
        const int level = octave(components.log_variance(n, unit));
        Grid& grid = grids_.try_emplace(level, Grid{std::exp2(level - 1)}).first->second;
        grid.min = std::min<double>(grid.min, components.mean(n, unit));
        grid.max = std::max<double>(grid.max, components.mean(n, unit));
    }
    double total = 0;
    for (auto& [level, grid] : grids_) {
        const double size = grid.coordinate(grid.max) + margin;
        if ((total += size) > max_cells) {
            grids_.clear();
            return;
        }
        grid.cells.resize(static_cast<std::size_t>(size));
    }
    cells_ = static_cast<Index>(total);
    for (Index n = 0; n < count; ++n) {
        const double log_variance = components.log_variance(n, unit);
        Grid& grid = grids_.at(octave(log_variance));
        const double weight = 1 / (static_cast<double>(count) * grid.spacing);
        for_each_cell(grid.coordinate(components.mean(n, unit)),
                      std::exp(log_variance) / (grid.spacing * grid.spacing) - 2,
                      std::ssize(grid.cells),
                      [&](Index g, double value) { grid.cells[g] += weight * value; });
        min_density_ += 1e-6 * weight;  // a million times what its tails can add to any point
    }
}

std::optional<double> GriddedMixture::log_density(double z) const {
    double total = 0;
    for (const auto& entry : grids_) {
        const Grid& grid = entry.second;
        for_each_cell(grid.coordinate(z), 2, std::ssize(grid.cells),
                      [&](Index g, double value) { total += grid.cells[g] * value; });
    }
    return total > min_density_ ? std::optional(std::log(total)) : std::nullopt;
}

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
