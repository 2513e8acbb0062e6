#include "vade/initialisation.hpp"

#include "density/mixture_prior.hpp"
#include "gmm/fit.hpp"
#include "gmm/score/scorer.hpp"
#include "preprocess/row_hashes.hpp"
#include "vae/inference.hpp"

namespace latent::vade {
namespace {

/// The paper's initial clusters: those of a Gaussian mixture on the codes. Nothing aligns their
/// clusters with the axes, so the covariances may be full. They have equal volumes, or else one
/// wide component would take the codes' heavy tails.
neighbors::Partition mixture_partition(const Matrix<float>& codes, Index clusters, Index seed) {
    const Array points = Array::of(codes.view());
    clusters = std::ssize(distinct_rows(*rows_of(points), clusters));
    if (clusters == 1) return neighbors::Partition(codes.rows());
    Progress silent;
    using enum gmm::Covariance;
    const gmm::FitOptions options{
        .components = {clusters}, .models = {eii, evi, evv}, .search = {.seed = seed}};
    const gmm::Model model =
        gmm::fit(gmm::TrainingRows(embedding_table(rows_of(points))), options, silent).model;
    const auto found = gmm::Scorer(model.mixture)(model.encode(points)).clusters;
    neighbors::Partition partition(found.begin(), found.end());
    neighbors::renumber_by_size(partition);
    return partition;
}

}  // namespace

Start start_of(const Problem& problem, const vae::Model& model, Index seed, Progress& progress) {
    const Options& options = problem.options;
    const auto& [earlier, prior, stage] = problem.start;
    auto stored = Levels::load(stage, checksum(*problem.sample), problem.sample->rows());
    const bool by_pixels =
        stage.values.contains("image_features") && stage.text("image_features") == "pixels";
    const auto level = stored ? stored->find(options.clusters) : std::nullopt;
    const bool known = prior || level;
    if (!known && options.clusters > 0 && stage.arrays.contains("cluster_levels/clusters"))
        progress.note(stored ? "the model has no level with that many clusters, so searching anew"
                             : "the model's levels are not for these rows, so searching anew");
    Start start = find_start(model.preprocessing, problem.sample,
                             {options.clusters, options.resolution.value_or(1),
                              known && by_pixels ? Shape() : problem.image_shape, seed, known},
                             progress);
    if (level) {
        start.levels = {std::move(stored->all), *level};
    } else if (prior) {
        const vae::Encoded codes = encode(earlier, *problem.sample);
        const auto assignment = density::MixturePrior(*prior).assign(codes.posteriors());
        start.levels = {{{SoftLabels::of(assignment.responsibilities)}}};
    }
    return start;
}

void report_start(const Start& start, const Problem& problem, Progress& progress) {
    if (const Shape& shape = problem.image_shape; !shape.empty())
        progress.note(fmt::format("the rows are images of {} x {}, and are compared by {}",
                                  shape[0], shape[1],
                                  start.image_shape.empty() ? "their pixels" : "HOG features"));
    const Level& best = start.levels.best();
    if (!best.method.empty())
        progress.note(
            fmt::format("starting from {}, by {}; their stability under resampling is {:.2f}",
                        counted(best.clusters(), "cluster"), best.method, best.stability));
    if (problem.options.clusters > 0) return;
    if (best.clusters() == 1 && !problem.options.resolution)
        progress.note("no valley separates any of the rows, so they are one cluster");
    Strings others;
    for (const Level& level : start.levels.all) {
        if (&level != &best && level.clusters() > 1)
            others.push_back(fmt::format("{} ({:.2f})", level.clusters(), level.stability));
    }
    if (!others.empty())
        progress.note("other numbers of clusters, and their stability: " + join(others, ", "));
}

gmm::Mixture initial_mixture(const Problem& problem, const vae::Model& model,
                             const std::optional<Start>& start, Index seed) {
    if (problem.start.prior) return *problem.start.prior;
    const vae::Encoded codes = encode(model, *problem.sample);
    if (start) {
        const Level& level = start->levels.best();
        return density::mixture_of(codes.posteriors(), level.labels.clusters, level.clusters());
    }
    const Index clusters = problem.options.clusters;
    return density::mixture_of(codes.posteriors(), mixture_partition(codes.mean, clusters, seed),
                               clusters);
}

}  // namespace latent::vade
