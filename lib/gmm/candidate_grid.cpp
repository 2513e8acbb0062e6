#include "gmm/candidate_grid.hpp"

#include <set>

namespace latent::gmm {
namespace {

constexpr Index default_k_values = 9;  // as in mclust
constexpr Index max_default_k = 30;
constexpr Index max_merged_k = 60;  // a curved or skewed cluster takes several components

// With fewer, the pooled covariance itself collapses, and the prior with it.
constexpr Index min_rows_per_component = 4;

// The most columns for which covariance matrices are tried.
constexpr Index max_auto_width = 50;  // most models need eigenvectors in every M-step
constexpr Index max_auto_width_full_or_tied = 200;
constexpr Index max_matrix_width = 10'000;

/// Matrices need more rows than columns. With the prior, which already leads from `full` to `tied`,
/// the models between those two are left out.
std::vector<Covariance> suitable_models(Index rows, Index width, bool automatic) {
    using enum Covariance;
    std::vector<Covariance> models;
    for (const auto& name : names(Covariance{})) {
        const Covariance model = parse_choice<Covariance>(name).value();
        const bool simple = model == tied || model == full;
        if (automatic && !simple && model > eei && model != diag) continue;
        const Index widest = simple ? max_auto_width_full_or_tied : max_auto_width;
        if (!has_matrices(model) || (width < rows && width <= widest)) models.push_back(model);
    }
    return models;
}

}  // namespace

std::vector<Covariance> resolve_models(const FitOptions& options, Index rows, Index width) {
    auto models = options.models;
    if (models.empty() && options.from) models = {options.from->mixture.model};
    if (models.empty()) models = suitable_models(rows, width, options.automatic);
    if (std::ranges::any_of(models, has_matrices) && width > max_matrix_width) {
        throw Error(
            "covariance matrices are limited to {}, and there are {}; try --covariance diag",
            counted(max_matrix_width, "column"), width);
    }
    return models;
}

CandidateGrid resolve_grid(const FitOptions& options, Index rows, const Model& model,
                           Index classes) {
    const Encoding& encoding = model.encoding;
    const Index width = encoding.is_identity() ? model.schema.width() : encoding.dimensions();
    CandidateGrid grid{options.components, resolve_models(options, rows, width), options.criterion};
    // The projection has as many dimensions as the rows support. For a given K the criteria
    // would take a simpler model there, which separates clusters less well.
    if (encoding.projection && options.components.size() == 1) grid.models = {Covariance::full};
    if (options.from) grid.components = {options.from->mixture.components()};
    if (grid.components.empty()) {
        const Index fewest = std::max<Index>(classes, options.merge.clusters.value_or(1));
        for (Index more = 0; more < default_k_values; ++more)
            grid.components.push_back(fewest + more);
        grid.extend_to = options.automatic && options.merge.wanted ? max_merged_k : max_default_k;
        if (options.automatic) {
            const Index most = std::max(rows / min_rows_per_component, fewest);
            grid.extend_to = std::min(grid.extend_to, most);
            std::erase_if(grid.components, [&](Index components) { return components > most; });
        }
    }
    return grid;
}

SearchOptions resolve_search(const FitOptions& options, const Encoding& encoding) {
    SearchOptions search = options.search;
    if (!options.automatic || !encoding.projection) return search;
    // Among principal components, a more likely optimum is as a rule a worse partition.
    search.restarts = search.restarts.value_or(2);
    search.moves = search.moves.value_or(0);
    return search;
}

void restrict_to_labels(CandidateGrid& grid, const Strings& names, std::span<const Index> labels) {
    const Index classes = std::ssize(names);
    const std::set<Index> present(labels.begin(), labels.end());
    for (Index k = 0; k < classes; ++k) {
        if (!present.contains(k))
            throw Error("the rows labelled {} have only missing values", in_quotes(names[k]));
    }
    const Index unlabelled = std::ranges::count(labels, -1);
    std::erase_if(grid.components, [&](Index components) {
        return components < classes || components > classes + unlabelled;
    });
    grid.extend_to = std::min(grid.extend_to, classes + unlabelled);
    if (grid.components.empty())
        throw Error(
            "-k does not suit the labels: they name {} classes, and leave {} for further "
            "components",
            classes, counted(unlabelled, "row"));
}

}  // namespace latent::gmm
