#include "density/gridded.hpp"

#include <numbers>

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
        auto at = grids_.find(level);
        if (at == grids_.end()) at = grids_.emplace(level, Grid{std::exp2(level - 1)}).first;
        at->second.min = std::min<double>(at->second.min, components.mean(n, unit));
        at->second.max = std::max<double>(at->second.max, components.mean(n, unit));
    }
    double total = 0;
    for (auto& [level, grid] : grids_) {
        const double size = grid.coordinate(grid.max) + margin;
        total += size;
        if (total > max_cells) {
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

}  // namespace latent::density
