#include "report/mixture.hpp"

#include <cmath>
#include <set>

#include "gmm/model/mixture.hpp"
#include "table/views.hpp"
#include "table/table.hpp"

namespace latent {
namespace {

/// To about a hundredth of `scale`, or in full if that is 0.
void add_rounded(Figures& figures, double value, double scale) {
    figures.values.push_back(value);
    if (!(scale > 0)) return figures.shown.push_back(fmt::to_string(value));
    const auto decade = [](double x) { return static_cast<int>(std::floor(std::log10(x))); };
    const int size = decade(std::max(std::abs(value), scale));
    figures.shown.push_back(
        decade(scale) >= -4 && size < 15
            ? fmt::format("{:.{}f}", value, std::max(2 - decade(scale), 0))
            : fmt::format("{:.{}g}", value, std::min(size - decade(scale) + 3, 17)));
}

/// All columns; or of a wide table, those in which the means lie farthest apart.
std::vector<Index> columns_to_show(const gmm::Mixture& mixture) {
    constexpr Index most = 50;
    std::vector<double> contrast(mixture.dimensions());
    for (Index d = 0; d < mixture.dimensions(); ++d) {
        double mean = 0;
        double within = 1e-300;
        for (Index k = 0; k < mixture.components(); ++k) {
            mean += mixture.weights[k] * mixture.means(k, d);
            within += mixture.weights[k] * mixture.variance(k, d);
        }
        for (Index k = 0; within > 1e-300 && k < mixture.components(); ++k)
            contrast[d] += mixture.weights[k] * std::pow(mixture.means(k, d) - mean, 2) / within;
    }
    auto columns = first_indices(mixture.dimensions());
    std::ranges::stable_sort(columns, std::greater(), [&](Index d) { return contrast[d]; });
    columns.resize(std::min(most, mixture.dimensions()));
    std::ranges::sort(columns);
    return columns;
}

}  // namespace

void add_components(const Record& stage, const std::string& prefix, Report& report) {
    const Schema schema = Schema::load(stage);
    stage.array("means", {Record::any, schema.width()});
    auto mixture = gmm::Mixture::load(stage);
    if (stage.arrays.contains("classes"))
        report.add(prefix + "classes",
                   stage.array("classes", {Record::any}).to_vector<std::string>());

    mixture.noise.reset();
    mixture.normalise();
    const auto columns = columns_to_show(mixture);
    if (std::ssize(columns) < schema.width())
        report.add(prefix + "columns_shown", std::ssize(columns));
    for (const bool spreads : {false, true}) {
        for (const Index d : columns) {
            Figures figures;
            std::vector<double> deviations(mixture.components());
            for (Index k = 0; k < mixture.components(); ++k)
                deviations[k] = std::sqrt(mixture.variance(k, d));
            const double scale =
                std::max(std::ranges::min(deviations), std::ranges::max(deviations) / 100);
            for (Index k = 0; k < mixture.components(); ++k)
                add_rounded(figures, spreads ? deviations[k] : mixture.means(k, d), scale);
            report.add(prefix + (spreads ? "deviation/" : "mean/") + schema.columns[d], figures);
        }
    }
}

void add_candidates(const Record& stage, const std::string& prefix, Report& report) {
    const Record table = stage.group("candidates");
    if (table.arrays.empty()) return;
    const auto models = table.array("covariance", {Record::any}).to_vector<std::string>();
    const Index count = std::ssize(models);
    if (count < 2) return;
    const std::string& criterion = stage.text("settings/criterion");
    const auto sizes = table.numbers("components", {count});
    const auto degenerate = table.numbers("degenerate", {count});
    const auto values = table.array(criterion, {count}).to_vector<double>();

    auto sound = first_indices(count);
    std::erase_if(sound, [&](Index i) { return degenerate[i] != 0 || std::isnan(values[i]); });
    std::ranges::stable_sort(sound, {}, [&](Index i) { return values[i]; });
    Strings best;
    for (const Index i : std::span(sound).first(std::min<std::size_t>(sound.size(), 3)))
        best.push_back(fmt::format("{} {}", models[i], sizes[i]));
    report.add(prefix + "candidates/best", best);

    const std::set<double> all_sizes(sizes.begin(), sizes.end());
    report.add(prefix + "candidates/components", std::vector(all_sizes.begin(), all_sizes.end()));
    for (const auto& model : names(gmm::Covariance{})) {
        if (!position(models, model)) continue;
        Figures line{std::vector(all_sizes.size(), std::nan("")), Strings(all_sizes.size(), "-")};
        for (Index i = 0; i < count; ++i) {
            if (models[i] != model) continue;
            const auto at = std::distance(all_sizes.begin(), all_sizes.find(sizes[i]));
            line.shown[at] = degenerate[i] != 0 ? "degenerate" : fmt::format("{:.1f}", values[i]);
            if (degenerate[i] == 0) line.values[at] = values[i];
        }
        report.add(fmt::format("{}candidates/{}/{}", prefix, criterion, model), line);
    }
}

}  // namespace latent
