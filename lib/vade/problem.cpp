#include "vade/problem.hpp"

#include "base/memory_budget.hpp"
#include "checkpoint/scope.hpp"
#include "image/shape_detection.hpp"
#include "preprocess/missing_values.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/cache.hpp"
#include "table/views.hpp"

namespace latent::vade {
namespace {

using vae::epochs_for;

/// As many rows as the graph, the resamples and their partitions leave room for.
Index rows_in_memory() {
    constexpr double bytes_per_row = 4096;
    constexpr Index least = 100'000;
    return std::max(static_cast<Index>(memory_budget() / bytes_per_row), least);
}

/// The steps in which a network learns the clusters. A small one gets more: they cost little, and
/// the clusters of a few columns may have intricate shapes.
Index clustering_steps(const vae::Model& model, Index rows, Index batch_size) {
    constexpr Index parameter_steps = 600'000'000;
    constexpr Index epochs = 5;
    constexpr Index most_steps = 15'000;
    return std::max(std::clamp<Index>(parameter_steps / model.network_parameters, 1000, 5000),
                    std::min(epochs * rows / batch_size, most_steps));
}

/// The published architecture and batch size, for what is not set.
Options with_paper_defaults(Options options, Index rows) {
    constexpr double learning_rate = 5e-4;  // at the published 0.002, most ReLUs die
    constexpr Index most_epochs = 300;
    constexpr Index most_steps = 35'000;
    options.design.latent = options.design.latent.value_or(10);
    if (options.design.network == vae::Network::dense)
        options.design.hidden = options.design.hidden.value_or(std::vector<Index>{500, 500, 2000});
    options.batch_size = options.batch_size.value_or(100);
    options.learning_rate = options.learning_rate.value_or(learning_rate);
    options.epochs = options.epochs.value_or(
        std::min(most_epochs, epochs_for(most_steps, rows, *options.batch_size)));
    options.pretrain_epochs = options.pretrain_epochs.value_or(
        std::max<Index>(10, epochs_for(2000, rows, *options.batch_size)));
    return options;
}

Rows take_sample(const Rows& data, const std::vector<Index>& chosen, const Options& options,
                 Progress& progress) {
    const Index rows = data->rows();
    Rows sample = cache_rows(with_rows(data, chosen), CachePolicy::all_rows);
    if (sample->rows() < rows)
        progress.note(fmt::format("the clusters are found in a sample of {}; see --sample",
                                  counted(sample->rows(), "row")));
    const Index distinct = std::ssize(distinct_rows(*sample, std::max<Index>(options.clusters, 1)));
    if (distinct < options.clusters) {
        throw Error(
            "cannot find {} in only {}; lower -k{}", counted(options.clusters, "cluster"),
            rows < options.clusters ? counted(rows, "row") : counted(distinct, "distinct row"),
            sample->rows() < rows ? ", or raise --sample" : "");
    }
    if (rows == 1) throw Error("there is only one row, so there is nothing to cluster");
    return sample;
}

}  // namespace

Problem prepare(const vae::TrainingTable& data, const Summary& summary, Options options,
                std::optional<WarmStart> warm_start, Progress& progress) {
    const Table& table = data.table;
    const Index rows = table.values->rows();
    // A resumed run may have other memory.
    if (!options.sample) options.sample = std::min(checkpointed("sample", rows_in_memory), rows);
    const auto chosen = Random(options.seed, "sample").subset(rows, *options.sample);
    const Rows sample = take_sample(data.rows(), chosen, options, progress);

    // HOG features and augmentation know neither covariates nor missing pixels.
    const bool plain = data.covariates.empty() && count_missing(table) == 0;
    Shape shape = options.recipe == Recipe::graph && plain ? detect_image_shape(table) : Shape();
    if (options.no_image_prior && std::exchange(shape, {}).empty())
        throw UsageError("--no-image-prior cannot apply, as the rows are not recognised as images");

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
    const vae::Model& model = warm_start->model;
    const Index batch_size = resolve(pretraining, model, rows).batch_size.value();
    const Index steps = clustering_steps(model, sample->rows(), batch_size);
    if (!pretraining.epochs && !model.is_of_counts())
        pretraining.epochs = epochs_for(steps / 2, rows, batch_size);
    pretraining = resolve(pretraining, model, rows);
    options.pretrain_epochs = pretraining.epochs;
    options.batch_size = batch_size;
    options.learning_rate = pretraining.learning_rate;
    options.precision = pretraining.precision;
    const Index most_epochs = model.is_of_counts()
                                  ? resolve(vae::TrainOptions(), model, rows).epochs.value()
                                  : epochs_for(steps, sample->rows(), batch_size);
    return {data.rows(), sample,      chosen,      shape,
            options,     pretraining, most_epochs, std::move(*warm_start),
            untrained};
}

}  // namespace latent::vade
