#include "report/clusters.hpp"

#include <cmath>
#include <numeric>

#include "chain/stages/stage.hpp"
#include "preprocess/scaling.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

/// The weights and centres of a stage's clusters, if it has any.
std::optional<gmm::Mixture> clusters_of(const Record& stage) {
    const std::string& kind = stage.text("kind");
    if (kind == "gmm" || kind == "vade") return gmm::Mixture::load(stage);
    if (kind != "vae" || !stage.values.contains("groups")) return {};
    const auto latent_spec = density::LatentSpec::parse(stage.text("groups"));
    const auto variables = latent_spec.categoricals();
    if (variables.empty()) return {};
    gmm::Mixture mixture(gmm::Covariance::diag, variables[0].choices, latent_spec.units());
    for (Index k = 0; k < mixture.components(); ++k) {
        mixture.weights[k] = 1 / static_cast<double>(mixture.components());
        for (const auto& variable : variables)
            mixture.means(k, variable.first + (&variable == variables.data() ? k : 0)) = 1;
    }
    return mixture;
}

/// The noise first. They count `clusters`, or without those are expected among the training rows.
std::vector<double> sizes_of(const gmm::Mixture& mixture, const Rows& clusters,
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

/// The means in pooled deviations.  → [K×D]
Matrix<double> standardised_means(const gmm::Mixture& mixture) {
    Matrix<double> means(mixture.components(), mixture.dimensions());
    const double total = std::reduce(mixture.weights.begin(), mixture.weights.end());
    for (Index d = 0; d < means.columns(); ++d) {
        double variance = 0;
        for (Index k = 0; k < means.rows(); ++k)
            variance += mixture.weights[k] / total * mixture.variance(k, d);
        for (Index k = 0; variance > 0 && k < means.rows(); ++k)
            means(k, d) = mixture.means(k, d) / std::sqrt(variance);
    }
    return means;
}

/// The rows that `stages` decode the means to, in the units of the first encoder.  → [K×D]
Matrix<double> decoded_means(const gmm::Mixture& mixture, std::span<const Record> stages) {
    Array rows = Array::of(mixture.means.view());
    for (Index i = std::ssize(stages) - 1; i >= 0; --i) {
        const auto stage = chain::load_stage(stages[i]);
        if (stage->embedding_width() != rows.columns())
            throw Error("/model/{} does not fit the clusters that follow it", i);
        rows = stage->decode(rows, {});
    }
    Matrix<float> scaled(rows.rows(), rows.columns());
    Scaling::load(stages[0].group("input_scaling"), rows.columns()).apply(rows, 0, scaled);
    return Array::of(scaled.view()).to_matrix();
}

/// The columns in which centre `k` is highest above the weighted mean of the others.
std::vector<Index> high_columns(const Matrix<double>& centres, std::span<const double> weights,
                                Index k) {
    constexpr std::size_t most = 5;
    constexpr double least_excess = 0.1;
    const double others = std::reduce(weights.begin(), weights.end()) - weights[k];
    std::vector<double> excess(centres.columns());
    for (Index other = 0; other < centres.rows(); ++other) {
        for (Index d = 0; d < centres.columns(); ++d)
            excess[d] += weights[other] / others * (centres(k, d) - centres(other, d));
    }
    auto columns = first_indices(centres.columns());
    std::erase_if(columns, [&](Index d) { return !(excess[d] >= least_excess); });
    std::ranges::stable_sort(columns, std::greater(), [&](Index d) { return excess[d]; });
    columns.resize(std::min(most, columns.size()));
    return columns;
}

}  // namespace

void add_clusters(const store::Document& document, Report& report) {
    const std::span stages(document.stages);
    const auto mixture = clusters_of(stages.back());
    if (!mixture) return;
    const auto sizes =
        sizes_of(*mixture, document.rows.find("cluster"), stages.back().integer("training_rows"));
    report.add("sizes", std::vector(sizes.begin() + 1, sizes.end()));
    if (mixture->noise) report.add("noise/size", sizes[0]);

    const Schema schema = Schema::load(stages[0]);
    if (mixture->components() < 2 || !schema.image_shape.empty()) return;
    const auto decoders =
        stages.first(stages.size() - (stages.back().text("kind") == "gmm" ? 1 : 0));
    if (decoders.empty()) stages[0].array("means", {Record::any, schema.width()});
    const auto centres =
        decoders.empty() ? standardised_means(*mixture) : decoded_means(*mixture, decoders);
    for (Index k = 0; k < centres.rows(); ++k) {
        report.add(fmt::format("high_columns/{}", k),
                   take(schema.columns, high_columns(centres, mixture->weights, k)));
    }
}

}  // namespace latent
