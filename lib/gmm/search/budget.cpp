#include "gmm/search/budget.hpp"

namespace latent::gmm {
namespace {

constexpr double small_table_work = 9e10;  // operations: a second or so
constexpr double missing_data_slowdown = 6;
constexpr double wanted_passes = 1400;  // a subsample is enlarged only while it gets this many
constexpr double min_subsample_rows = 4096;
constexpr double ample_subsample_rows = 30'000;
constexpr double max_subsample_values = 16e6;  // bounds its memory

}  // namespace

SearchBudget::SearchBudget(const Observations& data, const ModelSpec& spec) {
    const auto all = static_cast<double>(data.rows->rows());
    const auto width = static_cast<double>(data.rows->columns());
    const auto components = static_cast<double>(spec.components);
    const bool matrices = has_matrices(spec.model);
    // The operations of the E-step for one row, and of the M-step.
    const double per_row =
        components * ((matrices ? width * width + 4 * width : 6 * width) + 30) + 20 * width;
    const double per_m_step = per_row * (matrices ? 20 * width : 30) + 2e4 * components;
    const double slowdown = data.has_missing ? missing_data_slowdown : 1;

    const double full_passes = width <= 16 ? 120 : 70;
    double work = full_passes * all * per_row * slowdown;
    if (data.rows->rows() < large_table) work = std::max(small_table_work, work);
    const double rows_per_component = matrices ? 20 * width + 60 : 100;
    const double needed = std::max(min_subsample_rows, components * rows_per_component);
    const double affordable =
        std::min(work / wanted_passes / (per_row * slowdown), ample_subsample_rows);
    const auto limited = [&](double wanted) {
        const double size =
            std::min(wanted, std::max(max_subsample_values / width, 20 * components));
        return static_cast<Index>(all > 1.5 * size ? size : all);  // else it saves too little
    };
    min_rows = limited(needed);
    rows = limited(std::max(needed, affordable));
    cost = static_cast<double>(rows) * per_row * slowdown + per_m_step;
    passes = std::clamp(work / cost, 30.0, 6000.0);
}

}  // namespace latent::gmm
