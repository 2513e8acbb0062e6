#include "vade/cluster.hpp"

#include <cmath>

#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "image/shape_detection.hpp"
#include "preprocess/missing_values.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/cache.hpp"
#include "table/views.hpp"
#include "vade/terms.hpp"
#include "vade/training.hpp"

namespace latent::vade {
namespace {

constexpr Index max_sample = 100'000;  // bounds the kNN search, which is quadratic in the rows
constexpr Index min_steps = 1500;      // of training with the mixture
/// Pre-training stops where a network starts to learn the noise of counts, so few more may follow.
constexpr Index count_epochs = 5;

/// Enough epochs for that many steps, and at least 10.
Index epochs_for(Index steps, Index rows, Index batch_size) {
    return std::max<Index>(10, divide_up(steps, divide_up(rows, batch_size)));
}

/// The published architecture, batch size, learning rate and epochs, for what is not set.
Options with_paper_defaults(Options options, Index rows) {
    options.design.latent = options.design.latent.value_or(10);
    options.design.hidden = options.design.hidden.value_or(std::vector<Index>{500, 500, 2000});
    options.batch_size = options.batch_size.value_or(100);
    options.learning_rate = options.learning_rate.value_or(2e-3);
    options.epochs = options.epochs.value_or(300);
    options.pretrain_epochs =
        options.pretrain_epochs.value_or(epochs_for(2000, rows, *options.batch_size));
    return options;
}

Rows take_sample(const Rows& data, const std::vector<Index>& chosen, const Options& options,
                 Progress& progress) {
    const Index rows = data->rows();
    Rows sample = cache_rows(with_rows(data, chosen), CachePolicy::all_rows);
    if (rows > max_sample)
        progress.note("the clusters are found in a sample of " + counted(max_sample, "row"));
    const Index distinct = std::ssize(distinct_rows(*sample, options.clusters));
    if (distinct < options.clusters) {
        throw Error(
            "cannot find {} in only {}; lower -k", counted(options.clusters, "cluster"),
            rows < options.clusters ? counted(rows, "row") : counted(distinct, "distinct row"));
    }
    if (rows == 1) throw Error("there is only one row, so there is nothing to cluster");
    return sample;
}

/// Validates the input, and resolves the options.
Problem prepare(const vae::TrainingTable& data, const Summary& summary, Options options,
                std::optional<WarmStart> warm_start, Progress& progress) {
    const Table& table = data.table;
    const Index rows = table.values->rows();
    const auto chosen = Random(options.seed, "sample").subset(rows, max_sample);
    const Rows sample = take_sample(data.rows(), chosen, options, progress);

    // HOG features and augmentation know neither covariates nor missing pixels.
    const bool plain = data.covariates.empty() && count_missing(table) == 0;
    Shape shape = options.recipe == Recipe::graph && plain ? detect_image_shape(table) : Shape();
    if (options.no_image_prior && std::exchange(shape, {}).empty())
        throw UsageError("--no-image-prior cannot apply, as the rows are not recognised as images");
    if (!shape.empty())
        progress.note(
            fmt::format("the rows are images of {} x {}, and are compared by HOG features",
                        shape[0], shape[1]));

    if (warm_start) options.pretrain_epochs = 0;
    if (options.recipe == Recipe::paper) options = with_paper_defaults(options, rows);
    const bool untrained = !warm_start;
    if (untrained) {
        options.design = resolve(options.design, data);
        warm_start = WarmStart{design_model(data, summary, options.design, options.seed)};
    }
    vae::TrainOptions pretraining{.epochs = options.pretrain_epochs,
                                  .batch_size = options.batch_size,
                                  .learning_rate = options.learning_rate,
                                  .precision = options.precision};
    if (options.recipe == Recipe::paper) pretraining.loss.beta = pretraining.validation = 0;
    pretraining = resolve(pretraining, warm_start->model, rows);
    options.pretrain_epochs = pretraining.epochs;
    options.batch_size = pretraining.batch_size;
    options.learning_rate = pretraining.learning_rate;
    options.precision = pretraining.precision;
    options.epochs = options.epochs.value_or(
        warm_start->model.is_of_counts()
            ? count_epochs
            : epochs_for(min_steps, sample->rows(), options.batch_size.value()));
    return {data.rows(), sample, chosen, shape, options, pretraining, std::move(*warm_start),
            untrained};
}

/// Each run has its own graph, so both runs are measured on both.
bool is_better(const Score& run, const Score& other, Index clusters) {
    if (!run.graph || !other.graph) return run.elbo > other.elbo;
    const auto cut = [&](const Score& measured) {
        return normalised_cut(*run.graph, measured.clusters, clusters) +
               normalised_cut(*other.graph, measured.clusters, clusters);
    };
    return cut(run) < cut(other);
}

void report(const Run& run, Progress& progress) {
    if (run.reseeded > 0)
        progress.note("re-seeded an empty component " + counted(run.reseeded, "time"));
    std::string line = fmt::format("done: ELBO {:.3f} per row, KL {:.3f}", run.score.elbo, run.kl);
    std::string_view separator = "; apart from the ELBO:";
    for (const char* name : graph_term_names) {
        if (run.trace.series.contains(name))
            line += fmt::format("{} {} {:.4f}", std::exchange(separator, ","), name,
                                run.trace.series.at(name).back());
    }
    progress.note(line);
    const auto sizes = neighbors::cluster_sizes(run.score.clusters);
    const Index used = std::ssize(sizes) - std::ranges::count(sizes, 0);
    if (used < run.mixture.components())
        progress.warn(fmt::format(
            "only {} of the {} clusters have rows; the data may hold fewer, or need more --epochs",
            used, run.mixture.components()));
}

}  // namespace

Result cluster(const vae::TrainingTable& data, const Summary& summary, const Options& options,
               Progress& progress, std::optional<WarmStart> warm_start) {
    const Problem problem = prepare(data, summary, options, std::move(warm_start), progress);
    Record stage;
    Score best;
    Phases phases(progress);
    CheckpointScope scope("restarts");
    Index restart = 1;
    for (scope.restore(restart, stage, best); restart <= options.restarts; ++restart) {
        if (options.restarts > 1)
            progress.note(fmt::format("restart {} of {}", restart, options.restarts));
        Run run = train(problem, restart, phases.next_of(options.restarts - restart + 1));
        report(run, progress);
        if (restart == 1 || is_better(run.score, best, options.clusters)) {
            stage = save_stage(run, problem.options);
            best = std::move(run.score);
        }
        scope.save(restart + 1, stage, best);
    }
    if (options.restarts > 1) {
        progress.note(fmt::format("keeping restart {}, with the {}", best.restart,
                                  best.graph ? "lowest normalised cut" : "highest ELBO"));
    }
    return {stage, problem.options};
}

}  // namespace latent::vade
