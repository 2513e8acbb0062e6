#include "vae/train/train.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "vae/inference.hpp"
#include "vae/loss/mixture_terms.hpp"

namespace latent::vae {
namespace {

constexpr float dropout_for_counts = 0.25F;

Index validation_rows(Index rows, double fraction) {
    constexpr Index most = 100'000;
    const double wanted = std::ceil(fraction * static_cast<double>(rows) - 1e-9);
    return std::min({static_cast<Index>(wanted), rows - 1, most});
}

struct Budget {
    Index batch_size;
    Index steps;
    Index patience_steps;
};

/// Learning takes steps, not epochs, so a small table gets more epochs. But after a few dozen
/// epochs on counts a network learns their noise, and the validation loss then only rises.
Budget default_budget(const Model& model, Index rows) {
    constexpr Index most_steps = 15'000;
    constexpr Index binarized_epochs = 80;  // fresh pixels put off overfitting
    if (model.is_of_counts()) {
        const Index batch_size = std::clamp<Index>(rows / 16, 16, 128);
        return {batch_size, std::clamp<Index>(40 * rows / batch_size, 600, most_steps), 80};
    }
    const Index batch_size = std::clamp<Index>(rows / 8, 16, 128);
    Index steps = std::clamp<Index>(4 * rows, 5'000, most_steps);
    if (model.binarizes)
        steps = std::clamp(binarized_epochs * divide_up(rows, batch_size), steps, 4 * most_steps);
    return {batch_size, steps, 3'000};
}

/// A minibatch of B rows tells q(z) only while the codes hold less than about log B nats. Beyond
/// that its total correlation is too low, which rewards further, entangled units. So a loss that
/// weighs it takes larger batches, and as many epochs.
Budget with_larger_batches(const Budget& budget, Index rows) {
    constexpr Index largest = 512;  // the estimate's cost for a row grows with B
    constexpr Index least_steps_per_epoch = 32;
    const Index size = std::clamp(rows / least_steps_per_epoch, budget.batch_size, largest);
    return {size, budget.steps * budget.batch_size / size,
            budget.patience_steps * budget.batch_size / size};
}

/// A plain autoencoder learns no variances. They are set close to zero, as its codes are exact, but
/// not so close that later training could not raise them.
void make_deterministic(Model& model) {
    constexpr float log_variance_output = -10;
    const Index units = model.posterior.units();
    model.encoder.head().set_constant(model.parameters, {units, model.posterior.outputs() - units},
                                      log_variance_output);
}

/// Each component has rows enough to find its means and variances.
Index default_components(Index rows) {
    constexpr Index rows_per_component = 20;
    return std::clamp<Index>(rows / rows_per_component, 2, 100);
}

/// Close to N(0, I), with components that are far enough apart to win different rows.
gmm::Mixture initial_prior(Index components, Index units, Index seed) {
    constexpr double variance_between = 0.25;
    gmm::Mixture mixture(gmm::Covariance::diag, components, units);
    std::ranges::fill(mixture.weights, 1 / static_cast<double>(components));
    Random random(seed, "components of the prior");
    for (double& mean : mixture.means.values())
        mean = std::sqrt(variance_between) * random.normal();
    fill(mixture.covariances.view(), 1 - variance_between);
    return mixture;
}

/// The objectives beyond `beta` are defined for the standard prior.
void check_mixture_prior(const LossOptions& loss, const density::LatentSpec& latents) {
    if (!latents.categoricals().empty())
        throw UsageError("--prior mixture cannot apply to categorical latents");
    if (loss.preset > Preset::beta)
        throw UsageError("--prior mixture cannot apply with --objective {}; use elbo or beta",
                         name_of(loss.preset));
    if (loss.beta == 0)
        throw UsageError("--prior mixture cannot apply with --beta 0, which leaves the prior out");
}

std::string describe_plan(const Model& model, const TrainOptions& options, Index held_out) {
    std::string widths = std::to_string(model.preprocessing.width());
    for (const Shape& shape : model.encoder.hidden_shapes())
        widths += fmt::format("-{}", fmt::join(shape, "x"));
    return fmt::format("training {}-{} in {} for {}{}, in batches of {}{}", widths,
                       model.posterior.units(), name_of(options.precision.value()),
                       held_out == 0 ? "" : "up to ", counted(options.epochs.value(), "epoch"),
                       options.batch_size.value(),
                       held_out == 0 ? "" : fmt::format("; {} held out", counted(held_out, "row")));
}

}  // namespace

TrainOptions resolve(TrainOptions options, const Model& model, Index rows) {
    constexpr Index least_epochs = 5;
    constexpr double warm_up_share = 0.02;  // of the epochs
    rows -= validation_rows(rows, options.validation);
    const auto& earlier = options.earlier_prior;
    options.prior = options.prior.value_or(earlier ? Prior::mixture : Prior::normal);
    if (options.prior == Prior::mixture) {
        check_mixture_prior(options.loss, model.posterior.latent_spec());
        options.components =
            options.components.value_or(earlier ? earlier->components() : default_components(rows));
        if (*options.components > std::max<Index>(rows, 2))
            throw Error("cannot learn {} from only {}; lower -k",
                        counted(*options.components, "component"), counted(rows, "row"));
    } else if (options.components) {
        throw UsageError("--components cannot apply without --prior mixture");
    }
    options.loss = resolve(options.loss, model.posterior.latent_spec());
    Budget budget = default_budget(model, rows);
    if (options.loss.needs_aggregate_posterior() && !options.batch_size)
        budget = with_larger_batches(budget, rows);
    // Adam moves every weight by about the same amount, so a wide layer gets a lower rate.
    double widest = 1;
    for (const Index width : model.encoder.hidden_widths())
        widest = std::max(widest, static_cast<double>(width));
    // So does a convolution, whose patches are about 512 wide.
    const double highest_rate = model.encoder.has_convolutions() ? 2e-3 : 4e-3;
    options.learning_rate =
        options.learning_rate.value_or(std::clamp(1 / widest, 1e-3, highest_rate));
    options.batch_size = options.batch_size.value_or(budget.batch_size);
    const auto default_epochs = [&](Index steps) {
        return std::max(epochs_for(steps, rows, *options.batch_size), least_epochs);
    };
    options.epochs = options.epochs.value_or(default_epochs(budget.steps));
    options.warm_up =
        options.warm_up.value_or(static_cast<double>(*options.epochs) * warm_up_share);
    if (*options.warm_up > static_cast<double>(*options.epochs)) {
        throw UsageError("--warm-up {} would outlast the {}", *options.warm_up,
                         counted(*options.epochs, "epoch"));
    }
    if (options.validation > 0)
        options.patience = options.patience.value_or(default_epochs(budget.patience_steps));
    options.precision = options.precision.value_or(fastest_precision());
    return options;
}

HeldOutRows held_out_rows(Index rows, const TrainOptions& options) {
    Random random(options.seed, "validation");
    return {rows, random.subset(rows, validation_rows(rows, options.validation))};
}

TrainResult train(Model& model, const Rows& data, const TrainOptions& options, Progress& progress) {
    model.check(*data);
    const HeldOutRows held_out = held_out_rows(data->rows(), options);
    std::vector<bool> trained(data->rows(), true);
    for (const Index row : held_out.rows) trained[row] = false;
    const Split split{RowSet(trained), RowSet(data->rows(), held_out.rows)};
    progress.note(describe_plan(model, options, split.validation.size()));

    const TrainingInfo info{split.training.size(), options.epochs.value(),
                            options.batch_size.value(), options.warm_up.value(), options.seed};
    std::optional<LearntPrior> learnt;
    if (const auto count = options.components) {
        const auto& earlier = options.earlier_prior;
        const bool continued = earlier && earlier->components() == count;
        learnt.emplace(
            model.parameters,
            continued ? *earlier : initial_prior(*count, model.posterior.units(), options.seed));
        progress.note(fmt::format("the prior is a mixture of {}", counted(*count, "component")));
    }
    const Phase phase{.name = "training",
                      .terms = loss_terms(model, options.loss, info,
                                          learnt ? std::make_shared<MixtureKl>(*learnt) : nullptr),
                      .epochs = info.epochs,
                      .batch_size = info.batch_size,
                      .learning_rate = options.learning_rate.value(),
                      .patience = options.patience.value_or(0),
                      .dropout = {.hidden = model.is_of_counts() ? dropout_for_counts : 0}};
    if (options.loss.is_autoencoder()) make_deterministic(model);
    Trainer trainer(model, data, split, {phase}, options.precision.value(), options.seed, progress);
    trainer.run();
    std::optional<gmm::Mixture> mixture;
    if (learnt) mixture = learnt->mixture(model.parameters);
    // Only a weight on the KL itself keeps collapsed units near the prior.
    const Rows measured = as_modelled(model, data, options.seed);
    const LatentUsage usage = prune_collapsed_latents(
        model, *measured,
        options.loss.dimension_weight > 0 && options.loss.preset != Preset::capacity, mixture);

    const Trace& trace = trainer.trace();
    progress.note(fmt::format(
        "{} after {}{}: ELBO {:.3f} per row, KL {:.3f}; {} of {} active",
        trace.epochs < phase.epochs ? "stopped early" : "done", counted(trace.epochs, "epoch"),
        trace.kept_epoch < trace.epochs ? fmt::format(", keeping epoch {}", trace.kept_epoch) : "",
        usage.elbo, usage.total_kl, usage.active, counted(model.posterior.units(), "latent unit")));
    return {trace, usage, info.rows, held_out, mixture};
}

Record save_stage(const Model& model, const TrainOptions& options, const TrainResult& result) {
    Record stage = model.save(result.prior ? "vae-mixture" : "vae");
    if (result.prior) density::save_prior(*result.prior, stage);
    stage.erase("discriminator");
    options.loss.save(stage);
    result.held_out.save(stage);
    stage.put("trace", result.trace.save_series());
    stage.arrays["kl_per_unit"] = Array::of(result.usage.kl);
    stage.values.insert({{"elbo", result.usage.elbo},
                         {"kl", result.usage.total_kl},
                         {"active_units", result.usage.active},
                         {"epochs", result.trace.epochs},
                         {"kept_epoch", result.trace.kept_epoch},
                         {"training_rows", result.training_rows},
                         {"settings/epochs", options.epochs.value()},
                         {"settings/batch_size", options.batch_size.value()},
                         {"settings/learning_rate", options.learning_rate.value()},
                         {"settings/warm_up", options.warm_up.value()},
                         {"settings/validation", options.validation},
                         {"settings/patience", options.patience.value_or(0)},
                         {"settings/precision", name_of(options.precision.value())},
                         {"settings/seed", options.seed}});
    return stage;
}

}  // namespace latent::vae
