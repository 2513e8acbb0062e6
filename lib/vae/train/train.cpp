#include "vae/train/train.hpp"

#include <cmath>

#include "vae/train/collapsed_latents.hpp"
#include "vae/train/trainer.hpp"

namespace latent::vae {
namespace {

Index held_out(Index rows, double validation) {
    constexpr Index plenty = 100'000;
    const double wanted = std::ceil(validation * static_cast<double>(rows) - 1e-9);
    return std::min({static_cast<Index>(wanted), rows - 1, plenty});
}

Split split_rows(Index rows, double validation, Index seed) {
    const auto held = Random(seed, "validation").marks(rows, held_out(rows, validation));
    auto rest = held;
    rest.flip();
    return {RowSet(rest), RowSet(held)};
}

/// A plain autoencoder learns no variances. They are set to be next to nothing, as its codes are
/// exact, yet within reach of later training.
void make_sharp(Model& model) {
    const Index units = model.posterior.units();
    const Index variances = model.posterior.outputs() - units;
    fill(model.parameters[model.encoder.last().weights].column_range(units, variances), 0);
    fill(model.parameters[model.encoder.last().bias].column_range(units, variances), -10);
}

std::string describe_plan(const Model& model, const TrainOptions& options, const Split& split) {
    const auto widths =
        layer_widths(model.schema.width(), model.architecture.hidden, model.posterior.units());
    return fmt::format(
        "training {} in {} for {}{}, in batches of {}{}", replace_all(describe(widths), " x ", "-"),
        name_of(options.precision.value()), split.validation.size() == 0 ? "" : "up to ",
        counted(options.epochs.value(), "epoch"), options.batch_size.value(),
        split.validation.size() == 0
            ? ""
            : fmt::format("; {} held out", counted(split.validation.size(), "row")));
}

}  // namespace

// Learning takes steps, not epochs, so a small table gets more epochs. Adam moves every weight at
// the same pace, so a wide layer gets a lower rate.
void choose_schedule(TrainOptions& options, Index rows, const Architecture& architecture) {
    rows -= held_out(rows, options.validation);
    const auto widest = static_cast<double>(std::ranges::max(architecture.hidden));
    options.learning_rate = options.learning_rate.value_or(std::clamp(1 / widest, 1e-3, 4e-3));
    options.batch_size = options.batch_size.value_or(std::clamp<Index>(rows / 8, 16, 128));
    const Index steps = divide_up(rows, *options.batch_size);
    const auto epochs_for = [&](Index wanted) { return divide_up(wanted, steps); };
    options.epochs = options.epochs.value_or(
        std::max<Index>(epochs_for(std::clamp<Index>(4 * rows, 5'000, 15'000)), 5));
    options.warm_up = options.warm_up.value_or(static_cast<double>(*options.epochs) / 50);
    if (*options.warm_up > static_cast<double>(*options.epochs)) {
        throw UsageError("--warm-up {} would outlast the {}", *options.warm_up,
                         counted(*options.epochs, "epoch"));
    }
    if (options.validation > 0)
        options.patience = options.patience.value_or(std::max<Index>(epochs_for(3000), 5));
    options.precision = options.precision.value_or(fastest_precision());
}

Record train(Model& model, const Rows& data, TrainOptions& options, Progress& progress) {
    options.loss.resolve(model.posterior.latent_spec());
    model.check(*data);
    const Split split = split_rows(data->rows(), options.validation, options.seed);
    choose_schedule(options, data->rows(), model.architecture);
    progress.note(describe_plan(model, options, split));

    const Phase phase{
        .name = "training",
        .terms = loss_terms(model, options.loss,
                            {split.training.size(), options.epochs.value(),
                             options.batch_size.value(), options.warm_up.value(), options.seed}),
        .epochs = options.epochs.value(),
        .batch_size = options.batch_size.value(),
        .learning_rate = options.learning_rate.value(),
        .patience = options.patience.value_or(0)};
    if (options.loss.is_plain()) make_sharp(model);
    Trainer trainer(model, data, split, {phase}, options.precision.value(), options.seed, progress);
    trainer.run();
    const Units units = retire_idle_units(model, *data, options.loss);

    const Record trace = trainer.trace().group(phase.name);
    const Index epochs = trace.integer("epochs");
    const Index kept = trace.integer("kept_epoch");
    progress.note(fmt::format(
        "{} after {}{}: ELBO {:.3f} per row, KL {:.3f}; {} of {} active",
        epochs < phase.epochs ? "stopped early" : "done", counted(epochs, "epoch"),
        kept < epochs ? fmt::format(", keeping epoch {}", kept) : "", units.elbo, units.total_kl(),
        units.active, counted(model.posterior.units(), "latent unit")));
    if (units.active == 0)
        progress.warn(
            "the embedding carries next to nothing: the columns may be independent, the epochs too "
            "few, or the weights on the KL too high");

    Record stage = model.save(options.loss.prior.kind);
    stage.erase("discriminator");
    options.loss.save(stage);
    stage.put("trace", {{}, trace.arrays});
    stage.arrays["kl_per_unit"] = Array::of(units.kl);
    stage.values.insert({{"elbo", units.elbo},
                         {"kl", units.total_kl()},
                         {"active_units", units.active},
                         {"epochs", epochs},
                         {"kept_epoch", kept},
                         {"training_rows", split.training.size()},
                         {"settings/epochs", phase.epochs},
                         {"settings/batch_size", phase.batch_size},
                         {"settings/learning_rate", phase.learning_rate},
                         {"settings/warm_up", options.warm_up.value()},
                         {"settings/validation", options.validation},
                         {"settings/patience", phase.patience},
                         {"settings/precision", name_of(options.precision.value())},
                         {"settings/seed", options.seed}});
    return stage;
}

}  // namespace latent::vae
