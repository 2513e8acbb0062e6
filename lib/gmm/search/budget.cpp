#include "gmm/search/budget.hpp"

namespace latent::gmm {

SearchBudget::SearchBudget(const Observations& data, const ModelSpec& design) {
    const auto all = static_cast<double>(data.rows->rows());
    const auto width = static_cast<double>(data.rows->columns());
    const auto components = static_cast<double>(design.components);
    const bool matrices = has_matrices(design.model);
    const double per_row =
        components * ((matrices ? width * width + 4 * width : 6 * width) + 30) + 20 * width;
    const double per_update = per_row * (matrices ? 20 * width : 30) + 2e4 * components;
    const double slowness = data.has_missing ? 6 : 1;

    // A large table gets the work of some passes over all its rows, and any other a second or so.
    const double large = (width <= 16 ? 120 : 70) * all * per_row * slowness;
    const double work = data.rows->rows() >= large_table ? large : std::max(9e10, large);
    const double needed = std::max(4096.0, components * (matrices ? 20 * width + 60 : 100));
    const double affordable = std::min(work / 1400 / (per_row * slowness), 30'000.0);
    const auto limited = [&](double wanted) {
        const double size = std::min(wanted, std::max(16e6 / width, 20 * components));
        return static_cast<Index>(all > 1.5 * size ? size : all);
    };
    least_rows = limited(needed);
    rows = limited(std::max(needed, affordable));
    cost = static_cast<double>(rows) * per_row * slowness + per_update;
    passes = std::clamp(work / cost, 30.0, 6000.0);
}

}  // namespace latent::gmm
