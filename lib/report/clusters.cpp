#include "report/clusters.hpp"

#include <cmath>
#include <set>

#include "math/eigen.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

/// The noise first. They count `clusters`, or without those are expected among the training rows.
std::vector<double> cluster_sizes(const gmm::Mixture& mixture, const Rows& clusters,
                                  Index training_rows) {
    std::vector<double> sizes(mixture.components() + 1);
    if (clusters && clusters->type() != Type::text) {
        for_each_block(*clusters, [&](Index /*first*/, const Array& block) {
            for (const double cluster : block.to_vector<double>()) {
                if (cluster >= -1 && cluster < static_cast<double>(mixture.components()))
                    ++sizes[static_cast<Index>(cluster + 1)];
            }
        });
        return sizes;
    }
    sizes = mixture.weights;
    sizes.insert(sizes.begin(), mixture.noise ? mixture.noise->weight : 0);
    for (double& size : sizes) size = std::round(size * static_cast<double>(training_rows));
    return sizes;
}

/// The Gaussians alone, with weights that add up to 1.
gmm::Mixture without_noise(gmm::Mixture mixture) {
    mixture.noise.reset();
    mixture.normalise();
    return mixture;
}

/// The means in pooled standard deviations; 0 in a constant column.  → [K×D]
Matrix<double> standardised_means(const gmm::Mixture& mixture) {
    Matrix<double> means(mixture.components(), mixture.dimensions());
    for (Index d = 0; d < means.columns(); ++d) {
        double variance = 0;
        for (Index k = 0; k < means.rows(); ++k)
            variance += mixture.weights[k] * mixture.variance(k, d);
        if (variance > 0)
            as_eigen(means).col(d) = as_eigen(mixture.means).col(d) / std::sqrt(variance);
    }
    return means;
}

/// The rows that `stages` decode the means to, scaled by `scaling`.  → [K×D]
Matrix<double> decoded_means(const gmm::Mixture& mixture, std::span<const Record> stages,
                             const Scaling& scaling) {
    Array rows = Array::of(mixture.means.view());
    for (Index i = std::ssize(stages) - 1; i >= 0; --i) {
        const auto stage = chain::load_stage(stages[i]);
        if (stage->embedding_width() != rows.columns())
            throw Error("/model/{} does not fit the clusters that follow it", i);
        rows = stage->decode(rows, {}, {});
    }
    Matrix<float> scaled(rows.rows(), rows.columns());
    scaling.apply(rows, 0, scaled);
    return Array::of(scaled.view()).to_matrix();
}

/// Up to `most` of the `columns`, from the highest score down.
std::vector<Index> highest(std::vector<Index> columns, std::span<const double> scores,
                           std::size_t most) {
    std::ranges::stable_sort(columns, std::greater(), [&](Index d) { return scores[d]; });
    columns.resize(std::min(most, columns.size()));
    return columns;
}

/// The columns in which centre `k` is highest above the weighted mean of the others.
std::vector<Index> high_columns(const Matrix<double>& centres, std::span<const double> weights,
                                Index k) {
    constexpr std::size_t most = 5;       // that a line lists
    constexpr double least_excess = 0.1;  // in standard deviations; less tells no cluster apart
    std::vector<double> excess(centres.columns());
    as_eigen(excess) =
        (as_eigen(centres).row(k) - as_eigen(weights) * as_eigen(centres)) / (1 - weights[k]);
    const auto is_high = [&](Index d) { return excess[d] >= least_excess; };
    return highest(indices_where(centres.columns(), is_high), excess, most);
}

/// To about a hundredth of `scale`, or in full if that is 0.
void add_rounded(RoundedNumbers& line, double value, double scale) {
    line.values.push_back(value);
    if (!(scale > 0)) return line.shown.push_back(fmt::to_string(value));
    const int size = decade_of(std::max(std::abs(value), scale));
    line.shown.push_back(
        decade_of(scale) >= -4 && size < 15
            ? fmt::format("{:.{}f}", value, std::max(2 - decade_of(scale), 0))
            : fmt::format("{:.{}g}", value, std::min(size - decade_of(scale) + 3, 17)));
}

/// All columns; or of a wide table, those with the highest ratio of variance between the
/// components to variance within them.
std::vector<Index> columns_to_show(const gmm::Mixture& mixture) {
    constexpr std::size_t most = 50;  // about a screen of means
    std::vector<double> ratios(mixture.dimensions());
    Matrix<double> means = standardised_means(mixture);
    as_eigen(means).rowwise() -= (as_eigen(mixture.weights) * as_eigen(means)).eval();
    as_eigen(ratios) = as_eigen(mixture.weights) * as_eigen(means).cwiseAbs2();
    auto columns = highest(first_indices(mixture.dimensions()), ratios, most);
    std::ranges::sort(columns);
    return columns;
}

/// The "mean" of a categorical column is the code of its most probable level.
void add_modal_levels(const gmm::Mixture& mixture, const Schema& schema, const std::string& prefix,
                      Report& report) {
    for (Index d = 0; d < schema.width(); ++d) {
        if (!schema.is_categorical(d)) continue;
        const Strings& levels = schema.levels.at(schema.columns[d]);
        Strings modes;
        for (Index k = 0; k < mixture.components(); ++k) {
            const double code = mixture.means(k, d);
            const bool known = code >= 0 && code < static_cast<double>(levels.size());
            modes.push_back(known ? levels[static_cast<Index>(code)] : "");
        }
        report.add(prefix + "mode/" + schema.columns[d], modes);
    }
}

}  // namespace

void add_clusters(const store::Document& document, std::span<const chain::Description> descriptions,
                  Report& report) {
    const auto& clusters = descriptions.back().clusters;
    if (!clusters) return;
    const auto sizes = cluster_sizes(clusters->mixture, document.rows.find("cluster"),
                                     descriptions.back().training_rows);
    report.add("sizes", std::vector(sizes.begin() + 1, sizes.end()));
    if (clusters->mixture.noise) report.add("noise/size", sizes[0]);

    const auto mixture = without_noise(clusters->mixture);
    const Schema schema = document.model_schema();
    const std::size_t decoders = descriptions.size() - (clusters->over_embedding ? 0 : 1);
    const bool can_decode =
        std::ranges::all_of(descriptions.first(decoders),
                            [](const auto& stage) { return stage.input_scaling.has_value(); });
    if (mixture.components() < 2 || !schema.image_shape.empty() || !can_decode) return;
    const auto centres = decoders == 0
                             ? standardised_means(mixture)
                             : decoded_means(mixture, std::span(document.stages).first(decoders),
                                             descriptions[0].input_scaling.value());
    for (Index k = 0; k < centres.rows(); ++k) {
        report.add(fmt::format("high_columns/{}", k),
                   take(schema.columns, high_columns(centres, mixture.weights, k)));
    }
}

void add_components(const gmm::Mixture& components, const Schema& schema, const std::string& prefix,
                    Report& report) {
    const auto mixture = without_noise(components);
    auto columns = columns_to_show(mixture);
    if (std::ssize(columns) < mixture.dimensions())
        report.add(prefix + "columns_shown", std::ssize(columns));
    std::erase_if(columns, [&](Index d) { return schema.is_categorical(d); });
    add_modal_levels(mixture, schema, prefix, report);
    for (const bool of_deviations : {false, true}) {
        for (const Index d : columns) {
            RoundedNumbers line;
            std::vector<double> deviations(mixture.components());
            for (Index k = 0; k < mixture.components(); ++k)
                deviations[k] = std::sqrt(mixture.variance(k, d));
            const double scale =
                std::max(std::ranges::min(deviations), std::ranges::max(deviations) / 100);
            for (Index k = 0; k < mixture.components(); ++k)
                add_rounded(line, of_deviations ? deviations[k] : mixture.means(k, d), scale);
            report.add(prefix + (of_deviations ? "deviation/" : "mean/") + schema.columns[d], line);
        }
    }
}

void add_candidates(const chain::Description& stage, const std::string& prefix, Report& report) {
    if (stage.candidates.size() < 2) return;
    const auto value_of = [&](const auto& candidate) {
        return candidate.criteria.at(stage.criterion);
    };
    auto ranked = stage.candidates;
    std::erase_if(ranked,
                  [&](const auto& one) { return one.degenerate || std::isnan(value_of(one)); });
    std::ranges::stable_sort(ranked, {}, value_of);
    Strings best;
    for (const auto& one : std::span(ranked).first(std::min<std::size_t>(ranked.size(), 3)))
        best.push_back(fmt::format("{} {}", one.covariance, one.components));
    report.add(prefix + "candidates/best", best);

    std::set<Index> sizes;
    for (const auto& one : stage.candidates) sizes.insert(one.components);
    report.add(prefix + "candidates/components", std::vector<double>(sizes.begin(), sizes.end()));
    for (const auto& model : names(gmm::Covariance{})) {
        RoundedNumbers line{std::vector(sizes.size(), std::nan("")), Strings(sizes.size(), "-")};
        for (const auto& one : stage.candidates) {
            if (one.covariance != model) continue;
            const auto at = std::distance(sizes.begin(), sizes.find(one.components));
            line.shown[at] = one.degenerate ? "degenerate" : fmt::format("{:.1f}", value_of(one));
            if (!one.degenerate) line.values[at] = value_of(one);
        }
        if (std::ranges::count(line.shown, "-") == std::ssize(sizes)) continue;  // not tried
        report.add(fmt::format("{}candidates/{}/{}", prefix, stage.criterion, model), line);
    }
}

void add_levels(const chain::Description& stage, const std::string& prefix, Report& report) {
    if (!stage.levels) return;
    const auto add = [&](const char* name, const std::vector<double>& values) {
        RoundedNumbers line{values, {}};
        for (const double value : values) line.shown.push_back(fmt::format("{:.2f}", value));
        report.add(prefix + name, line);
    };
    report.add(prefix + "levels/clusters", stage.levels->clusters);
    add("levels/stability", stage.levels->stability);
    add("levels/information", stage.levels->information);
}

}  // namespace latent
