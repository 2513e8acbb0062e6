#include "vade/cluster.hpp"

#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "image/augmentation.hpp"
#include "table/cache.hpp"
#include "table/views.hpp"
#include "vade/recipe.hpp"
#include "vade/training.hpp"

namespace latent::vade {
namespace {

/// This bounds the search for neighbours, whose time grows with the square of the rows.
constexpr Index largest_sample = 100'000;

Sample take_sample(const Table& table, const Options& options, Progress& progress) {
    const RowSource& data = *table.values;
    const auto chosen = Random(options.seed, "sample").subset(data.rows(), largest_sample);
    Sample sample{cache_rows(with_rows(table.values, chosen), CachePolicy::all_rows), {}};
    if (data.rows() > largest_sample) {
        progress.note(fmt::format("the clusters are sought in a sample of {}",
                                  counted(largest_sample, "row")));
    }
    const Index distinct = std::ssize(distinct_rows(*sample.rows, options.clusters));
    if (distinct < options.clusters) {
        throw Error("cannot find {} in only {}; lower -k", counted(options.clusters, "cluster"),
                    data.rows() < options.clusters ? counted(data.rows(), "row")
                                                   : counted(distinct, "distinct row"));
    }
    if (data.rows() == 1) throw Error("there is only one row, so there is nothing to cluster");
    if (options.recipe == Recipe::graph) sample.image_shape = find_image_shape(table);
    if (options.no_image_prior && std::exchange(sample.image_shape, {}).empty())
        throw UsageError("--no-image-prior cannot apply, as the rows are not taken for images");
    if (!sample.image_shape.empty()) {
        progress.note(fmt::format("the rows are images of {} x {}, and are compared by their edges",
                                  sample.image_shape[0], sample.image_shape[1]));
    }
    return sample;
}

/// Each run has a graph of its own, so both runs are measured on both.
bool is_better(const Run& run, const Run& other, Index clusters) {
    if (!run.graph || !other.graph) return run.stage.number("elbo") > other.stage.number("elbo");
    const auto leak = [&](const Run& measured) {
        return normalised_cut(*run.graph, measured.clusters, clusters) +
               normalised_cut(*other.graph, measured.clusters, clusters);
    };
    return leak(run) < leak(other);
}

void report(const Run& run, Index clusters, Progress& progress) {
    const Record& stage = run.stage;
    if (stage.integer("reseeded") > 0)
        progress.note("re-seeded an empty component " + counted(stage.integer("reseeded"), "time"));
    std::string line = fmt::format("done: ELBO {:.3f} per row, KL {:.3f}", stage.number("elbo"),
                                   stage.number("kl"));
    std::string_view joint = "; apart from the ELBO:";
    for (const std::string name : {"start", "neighbours"}) {
        if (stage.values.contains(name + "_loss"))
            line += fmt::format("{} {} {:.4f}", std::exchange(joint, ","), name,
                                stage.number(name + "_loss"));
    }
    progress.note(line);
    const auto sizes = neighbors::group_sizes(run.clusters);
    const Index used = std::ssize(sizes) - std::ranges::count(sizes, 0);
    if (used < clusters)
        progress.warn(fmt::format(
            "only {} of the {} clusters have rows; the data may hold fewer, or need more --epochs",
            used, clusters));
}

}  // namespace

Record cluster(const Table& table, Options& options, Progress& progress) {
    require_finite(table);
    const Sample sample = take_sample(table, options, progress);
    if (options.recipe == Recipe::paper) choose_as_published(options, table.values->rows());
    Run best;
    Index restart = 1;
    Phases phases(progress);
    CheckpointScope scope("restarts");
    for (scope.restore(restart, best); restart <= options.restarts; ++restart) {
        if (options.restarts > 1)
            progress.note(fmt::format("restart {} of {}", restart, options.restarts));
        const Index seed = restart == 1
                               ? options.seed
                               : Random(options.seed, "restart", restart).below(1'000'000'000);
        Run next =
            run(table, sample, options, seed, phases.next_of(options.restarts - restart + 1));
        next.stage.values["kept_restart"] = restart;
        if (next.graph)
            next.stage.values["normalised_cut"] =
                normalised_cut(*next.graph, next.clusters, options.clusters);
        report(next, options.clusters, progress);
        if (restart == 1 || is_better(next, best, options.clusters)) best = std::move(next);
        // The last one is replayed instead, which sets `options` again.
        if (restart < options.restarts) scope.save(restart + 1, best);
    }
    if (options.restarts > 1) {
        progress.note(
            fmt::format("keeping restart {}, {}", best.stage.integer("kept_restart"),
                        best.graph ? "whose clusters leak least" : "whose ELBO is highest"));
    }
    return best.stage;
}

}  // namespace latent::vade
