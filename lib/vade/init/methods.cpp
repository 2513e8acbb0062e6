#include "vade/init/methods.hpp"

#include <cmath>

#include "checkpoint/tasks.hpp"
#include "gmm/fit.hpp"
#include "gmm/score/scorer.hpp"
#include "math/directions.hpp"
#include "math/eigen.hpp"
#include "math/product/matmul.hpp"
#include "math/stats/k_means.hpp"
#include "neighbors/agglomeration.hpp"
#include "neighbors/genie.hpp"
#include "neighbors/louvain.hpp"
#include "neighbors/smoothing.hpp"
#include "table/views.hpp"

namespace latent::vade {
namespace {

using neighbors::Graph;
using neighbors::Partition;

constexpr Index least_resamples = 4;
constexpr Index most_resamples = 8;
constexpr Index resampled_rows = 8000;  // over all resamples of a small table
/// For compact clusters, and for those that the graph alone defines, as in spectral clustering.
constexpr std::array<Index, 2> smoothing_rounds{4, 48};
constexpr double gini_limit = 0.3;
/// In many dimensions small, tight groups are always cheap to cut off, so a linkage that lets large
/// clusters grow would leave one cluster and such groups. There only average linkage is used.
constexpr std::array<double, 3> linkage_exponents{0, 0.5, 1};
constexpr Index k_means_rows = 4000;  // that the centres are fitted to, or 20 for each
constexpr double highest_resolution = 2;
constexpr Index resolutions = 11;  // each 1/√2 of the one before
constexpr Index max_genie_clusters = 16;
constexpr Index rows_per_genie_cluster = 5;

/// The partitions of one resample, by method.
using Runs = std::vector<std::pair<std::string, Partition>>;

/// A few runs on a few rows may agree by luck. So in the vote a small table, where they cost
/// little, gets more.
Index voting_resamples(const Space& space) {
    return std::clamp<Index>(resampled_rows / space.size(), least_resamples, most_resamples);
}

/// `cluster` gives partitions of all rows.
std::vector<Candidate> on_resamples(const Space& space, Index resamples, Index clusters, Index seed,
                                    Runner runner,
                                    Callback<Runs(const Resample&, Random&)> cluster) {
    auto results = run_tasks("resamples", resamples, runner, [&](Index number) {
        Random random(seed, "clustering", number);
        return cluster({space.graph, 2 * clusters, Random(seed, "resample", number)}, random);
    });
    std::vector<Candidate> candidates(std::ranges::min(results, {}, &Runs::size).size());
    parallel_for(std::ssize(candidates), [&](Index m) {
        candidates[m].method = results[0][m].first;
        for (Runs& runs : results) candidates[m].runs.push_back(std::move(runs[m].second));
        candidates[m].measure(space.graph);
    });
    return candidates;
}

/// Over-clusters, and merges by the linkage that gives the lowest normalised cut.
Partition agglomerated(const Graph& graph, Index clusters, std::span<const double> exponents,
                       Random& random) {
    const Index enough = std::max(clusters, std::min(2 * clusters, graph.size() / 3));
    Partition fine{0};
    for (double resolution = std::max(2.0, static_cast<double>(clusters) / 4);
         fine.size() == 1 || neighbors::cluster_count(fine) < enough; resolution *= 2)
        fine = louvain(graph, first_indices(graph.size()), resolution, random);
    const Graph quotient = contracted(graph, fine);
    std::vector<Partition> merged;
    for (const double exponent : exponents)
        merged.push_back(agglomerate(quotient, clusters, exponent));
    const auto cut = [&](const Partition& each) {
        return normalised_cut(contracted(quotient, each), graph.size());
    };
    return take(*std::ranges::min_element(merged, {}, cut), fine);
}

/// k-means on the directions of the points.
Partition spherical_k_means(Matrix<float> points, Index clusters, Random& random) {
    points = unit_rows(std::move(points));
    const auto sample =
        take(points, random.subset(points.rows(), std::max(k_means_rows, 20 * clusters)));
    Matrix<double> columns(sample.columns(), sample.rows());
    as_eigen(columns) = as_eigen(sample).transpose().cast<double>();
    const std::vector<double> weights(sample.rows(), 1);
    const auto centres =
        copy_of<float>(best_k_means(columns, weights, clusters, random).centres().view());
    const Eigen::RowVectorXf offsets = as_eigen(centres).rowwise().squaredNorm() / 2;
    Partition partition(points.rows());
    for (Index first = 0; first < points.rows(); first += k_means_rows) {
        Matrix<float> products(std::min(k_means_rows, points.rows() - first), clusters);
        multiply(points.view().row_range(first, products.rows()), transposed(centres.view()),
                 products, Precision::float32);
        for (Index i = 0; i < products.rows(); ++i)
            (as_eigen(products).row(i) - offsets).maxCoeff(&partition[first + i]);
    }
    return partition;
}

/// gmm-fit's automatic fit. With `clusters` of 0 it chooses their number.
gmm::FitOptions automatic_fit(Index clusters) {
    gmm::FitOptions options{
        .automatic = true, .transform = std::nullopt, .merge = {.wanted = clusters == 0}};
    if (clusters == 0) return options;
    options.components = {clusters};
    options.criterion = gmm::Criterion::icl;
    return options;
}

/// None if the rows are too few or too alike for it.
std::optional<gmm::Model> fit_mixture(const Table& table, std::vector<Index> rows,
                                      gmm::FitOptions options, Index seed) {
    Progress silent;
    options.search.seed = seed;
    const Table chosen{rows_of(gathered(*table.values, rows)), table.schema};
    try {
        return gmm::fit(gmm::TrainingRows(chosen), options, silent).model;
    } catch (const Error&) {
        return {};
    }
}

Partition predicted(const gmm::Model& model, const RowSource& rows) {
    const gmm::Scorer scorer(model.mixture);
    Partition partition;
    for_each_block(rows, [&](Index /*first*/, const Array& block) {
        for (const Index component : scorer(model.encode(block)).clusters)
            partition.push_back(model.cluster_of[component]);
    });
    neighbors::renumber_by_size(partition);
    return partition;
}

/// One candidate, or none if a fit fails.
std::vector<Candidate> mixture_candidate(const Space& space, Index resamples,
                                         const gmm::FitOptions& options, Index seed) {
    return on_resamples(space, resamples, options.components[0], seed, Runner::rank,
                        [&](const Resample& resample, Random& random) -> Runs {
                            const auto model = fit_mixture(space.table, resample.rows, options,
                                                           random.below(1'000'000'000));
                            if (!model) return {};
                            return {{"a Gaussian mixture", predicted(*model, *space.table.values)}};
                        });
}

}  // namespace

std::vector<Candidate> candidates_with(const Space& space, Index clusters, Index seed) {
    const Index resamples = voting_resamples(space);
    auto candidates = on_resamples(
        space, resamples, clusters, seed, Runner::thread,
        [&](const Resample& resample, Random& random) {
            const Graph graph = space.graph.subgraph(resample.rows);
            Matrix<float> points = take(space.points, resample.rows);
            const auto exponents =
                std::span(linkage_exponents)
                    .first(space.high_dimensional ? 1 : linkage_exponents.size());
            Runs runs{{"agglomeration", agglomerated(graph, clusters, exponents, random)}};
            if (space.high_dimensional) {
                for (Index done = 0; const Index rounds : smoothing_rounds) {
                    smooth(graph, rounds - std::exchange(done, rounds), points);
                    runs.emplace_back(fmt::format("k-means after {} rounds of smoothing", rounds),
                                      spherical_k_means(points, clusters, random));
                }
            } else {
                const auto tree = spanning_tree(graph, points);
                runs.emplace_back("Genie",
                                  neighbors::genie(tree, std::array{clusters}, gini_limit)[0]);
            }
            for (auto& run : runs) run.second = resample.extended(run.second);
            return runs;
        });
    if (!space.table_is_partial)
        std::ranges::move(mixture_candidate(space, resamples, automatic_fit(clusters), seed),
                          std::back_inserter(candidates));
    return candidates;
}

std::vector<Candidate> graph_candidates(const Space& space, Index seed) {
    const Index most = std::min(max_genie_clusters, space.size() / rows_per_genie_cluster);
    return on_resamples(
        space, least_resamples, std::max<Index>(most, 1), seed, Runner::thread,
        [&](const Resample& resample, Random& random) {
            const Graph graph = space.graph.subgraph(resample.rows);
            Runs runs;
            Partition partition = first_indices(graph.size());
            for (Index step = 0; step < resolutions; ++step) {
                const double resolution =
                    highest_resolution * std::exp2(-static_cast<double>(step) / 2);
                partition = louvain(graph, partition, resolution, random);
                if (neighbors::cluster_count(partition) > max_clusters)
                    partition =
                        take(agglomerate(contracted(graph, partition), max_clusters, 0), partition);
                runs.emplace_back(fmt::format("Louvain at {:.2g}", resolution),
                                  resample.extended(partition));
            }
            if (space.high_dimensional) return runs;
            std::vector<Index> counts;
            for (Index count = most; count > 1; --count) counts.push_back(count);
            const auto tree = spanning_tree(graph, take(space.points, resample.rows));
            for (const Partition& each : neighbors::genie(tree, counts, gini_limit))
                runs.emplace_back("Genie", resample.extended(each));
            return runs;
        });
}

// The costly choice of the components and their model is made only once.
std::optional<MergedMixture> merged_mixture(const Space& space, Index seed) {
    const Record saved = checkpointed("mixture", [&] {
        const auto model =
            fit_mixture(space.table, first_indices(space.size()), automatic_fit(0), seed);
        return model ? model->save() : Record();
    });
    if (saved.arrays.empty()) return {};
    const gmm::Model model = gmm::Model::load(saved);
    gmm::FitOptions options = automatic_fit(0);
    options.components = {model.mixture.components()};
    options.models = {model.mixture.model};
    auto found = mixture_candidate(space, least_resamples, options, seed);
    if (found.empty()) return {};
    return MergedMixture{predicted(model, *space.table.values), std::move(found[0])};
}

bool has_valley(const Space& space, Index seed) {
    constexpr Index rows = 3000;
    return checkpointed("valley", [&] {
        const auto model = fit_mixture(
            space.table, Random(seed, "valley").subset(space.size(), rows), automatic_fit(0), seed);
        return model && model->clusters() > 1;
    });
}

}  // namespace latent::vade
