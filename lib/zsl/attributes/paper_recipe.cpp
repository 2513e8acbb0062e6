#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "table/views.hpp"
#include "vae/inference.hpp"
#include "vae/likelihood/family.hpp"
#include "vae/train/trainer.hpp"
#include "zsl/attributes/recipes.hpp"
#include "zsl/linear/features.hpp"
#include "zsl/model/terms.hpp"
#include "zsl/validation/calibrated_stacking.hpp"
#include "zsl/validation/early_stopping.hpp"

namespace latent::zsl {
namespace {

/// Early stopping counts steps, since an epoch of a small table is only a few.
constexpr Index most_steps = 1500;
constexpr Index patience_steps = 300;
constexpr Index epochs_without_folds = 20;
constexpr Index transductive_epochs = 10;

/// The networks learn the seen classes by heart within an epoch or two, so every layer that
/// predicts a class has dropout: the encoder, and the map from the attributes.
constexpr float dropout_rate = 0.5F;

/// Many columns or attributes repeat each other, but a few have none to spare.
float input_dropout_rate(Index inputs) {
    constexpr float inputs_at_half_rate = 100;
    return dropout_rate / (1 + inputs_at_half_rate / static_cast<float>(inputs));
}

/// The published VAE, and the layer from attributes to the classes' Gaussians.
struct Vzsl {
    static Vzsl initial(const ClassCrossValidation& cv, const Summary& summary,
                        const Options& options) {
        const bool common_scale = possible_normalisations(summary).size() > 1;
        const Scaling scaling = standardising(*cv.table.values, summary, common_scale);
        const std::vector variances(scaling.scale.size(), 1.0);
        auto model = vae::Model::dense(
            {cv.table.schema, scaling}, density::LatentSpec::independent(*options.latent),
            *options.hidden, {vae::fixed_variance_gaussian(scaling, variances)});
        const nn::Sequential prior(model.parameters, "prior", cv.attributes.columns(),
                                   nn::mlp_layers({}, 2 * *options.latent));
        // The prior's weights start at 0, since the seen classes would not correct those in
        // directions that only unseen ones have.
        model.initialise(options.seed);
        return {options, std::move(model), prior};
    }

    /// The loss against the `chosen` classes, of which the `seen` ones come first.
    auto margin(const std::vector<Index>& labels, const Matrix<double>& attributes,
                std::span<const Index> seen, std::span<const Index> chosen,
                const Transductive& transductive = {}) const {
        const Matrix<double> inputs = take(linear_prior_inputs(attributes, seen), chosen);
        const nn::Dropout dropout{input_dropout_rate(inputs.columns()),
                                  Random(options.seed, "attributes").below(1 << 30)};
        return std::make_shared<LinearPriorMargin>(labels, std::ssize(seen), *options.margin, prior,
                                                   copy_of<float>(inputs.view()), dropout,
                                                   transductive);
    }

    /// The squared error is averaged over the columns; summed, it would swamp the margin.
    vae::Phase phase(std::string name, const std::shared_ptr<vae::Term>& loss, Index epochs,
                     Index batches = 1) const {
        const double weight = 2 / static_cast<double>(model.schema().width());
        return {.name = std::move(name),
                .terms = {{vae::reconstruction_term(&vae::Codes::sample, batches), weight}, {loss}},
                .epochs = epochs,
                .batch_size = options.batch_size.value(),
                .learning_rate = options.learning_rate.value(),
                .dropout = {input_dropout_rate(model.schema().width()), dropout_rate}};
    }

    const Options& options;
    vae::Model model;
    nn::Sequential prior;
};

struct PaperValidation {
    Index epochs;
    CvScore score{};               ///< of the linear prior
    Calibration gp_calibration{};  ///< for a few-shot update, which replaces that prior
};

PaperValidation cross_validate_paper(const ClassCrossValidation& cv, const Summary& summary,
                                     const Options& options, Progress& progress) {
    if (cv.folds.empty()) return {options.epochs.value_or(epochs_without_folds)};
    const Fold& fold = cv.folds[0];
    Vzsl vzsl = Vzsl::initial(cv, summary, options);
    const auto loss =
        vzsl.margin(numbered_among(fold.seen, cv.labels), cv.attributes, fold.seen, fold.seen);
    const auto all_classes = vzsl.margin({}, cv.attributes, fold.seen, first_indices(cv.classes()));
    vae::Phase phase = vzsl.phase("cross-validation", loss, unlimited_epochs);
    phase.schedule = constant_schedule;
    Progress no_progress;
    vae::Trainer trainer(vzsl.model, cv.table.values, {RowSet(cv.rows(), fold.training)}, {phase},
                         options.precision.value(), options.seed, no_progress);

    const Index steps = divide_up(std::ssize(fold.training), options.batch_size.value());
    EarlyStopping stopping{.fixed_epochs = options.epochs,
                           .most_epochs = std::max<Index>(divide_up(most_steps, steps), 5),
                           .patience = std::max<Index>(divide_up(patience_steps, steps), 2),
                           .fit_variance_scale = false,
                           .states = std::vector<Record>(1)};
    const Array test_rows = gathered(*cv.table.values, fold.test);
    vae::Encoded test;
    const auto run_epoch = [&] {
        Record& state = stopping.states[0];
        if (test.mean.rows() == 0 && !state.arrays.empty()) trainer.restore(state);
        trainer.run(vae::Trainer::Until::end_of_epoch);
        if (CheckpointScope::current_journal()) state = trainer.save();
        test = vae::encode(vzsl.model, test_rows, false);
        std::vector<FoldCosts> costs{{test_rows.rows(), cv.classes()}};
        pairwise_kl(test.posteriors(), all_classes->gaussians(vzsl.model.parameters), costs[0]);
        return costs;
    };
    const auto keep_codes = [&] {
        FoldCodes& codes = stopping.best_codes;
        codes.test = test.mean;
        codes.statistics = {cv.classes(), test.mean.columns()};
        add_code_statistics(vzsl.model, *with_rows(cv.table.values, fold.training),
                            take(cv.labels, fold.training), codes.statistics);
    };
    stopping.run(cv, run_epoch, keep_codes, progress);
    const std::vector gp_costs{stopping.best_codes.costs(cv, fold, KernelParams())};
    return {stopping.best_epoch, calibrate(cv, stopping.best_costs, false),
            calibrate(cv, gp_costs).calibration};
}

vae::Phase transductive_phase(const ClassCrossValidation& cv, const Vzsl& vzsl, const Prior& prior,
                              const Transductive& unlabeled, Index epochs) {
    const auto seen = prior.seen_classes();
    auto classes = prior.candidates(Candidates::unseen);
    std::ranges::sort(classes);
    classes.insert(classes.begin(), seen.begin(), seen.end());
    const auto loss = vzsl.margin(cv.labels, prior.classes.attributes, seen, classes, unlabeled);
    vae::Phase phase = vzsl.phase("transduction", loss, std::min(transductive_epochs, epochs), 2);
    const auto choose = [count = unlabeled.rows->rows(), seed = vzsl.options.seed](
                            Index step, std::span<const Index> rows, std::vector<Index>& chosen) {
        Random random(seed, "unlabeled", step);
        chosen.resize(rows.size());
        for (Index& row : chosen) row = random.below(count);
    };
    phase.samplers = {{unlabeled.rows, choose}};
    return phase;
}

}  // namespace

Fit fit_paper(const ClassCrossValidation& cv, const Rows& unlabeled, const Prior& prior,
              const Options& options, Progress& progress) {
    const Summary summary = summarise(cv.table);
    Phases phases(progress);
    const auto [epochs, score, gp_calibration] =
        cross_validate_paper(cv, summary, options, phases.next(cv.folds.empty() ? 0 : 0.5));
    progress.note(fmt::format("training the published networks in {} for {}",
                              name_of(*options.precision), counted(epochs, "epoch")));

    Vzsl vzsl = Vzsl::initial(cv, summary, options);
    const auto all = first_indices(cv.classes());
    vae::Recipe recipe{
        vzsl.phase("training", vzsl.margin(cv.labels, cv.attributes, all, all), epochs)};
    if (unlabeled) {
        const Transductive transductive{
            unlabeled, options.unlabeled_classes == Candidates::unseen ? cv.classes() : 0,
            static_cast<float>(score.calibration.unseen_bias)};
        recipe.push_back(transductive_phase(cv, vzsl, prior, transductive, epochs));
    }
    vae::Trainer trainer(vzsl.model, cv.table.values, {RowSet::all(cv.rows())}, recipe,
                         *options.precision, options.seed, phases.next(1));
    trainer.run();

    const auto bias = vzsl.prior.head().bias(vzsl.model.parameters);
    const LinearPrior linear{copy_of<double>(vzsl.prior.head().weights(vzsl.model.parameters)),
                             {bias.begin(), bias.end()},
                             gp_calibration};
    const Record trace = trainer.save_traces();
    return {std::move(vzsl.model), trace, epochs, score, linear};
}

}  // namespace latent::zsl
