#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "table/views.hpp"
#include "vae/inference.hpp"
#include "vae/train/trainer.hpp"
#include "zsl/linear/hyperparameters.hpp"
#include "zsl/model/observation.hpp"
#include "zsl/recipes.hpp"
#include "zsl/validation/early_stopping.hpp"
#include "zsl/model/terms.hpp"

namespace latent::zsl {
namespace {

constexpr Index unrehearsed_epochs = 20;
constexpr Index transductive_epochs = 10;

/// The published model before training.
struct Networks {
    Networks(const Study& study, const Summary& summary, const Options& options)
        : Networks(study,
                   standardising(*study.table.values, summary, possible_units(summary).size() > 1),
                   options) {
        model.initialise(summary, options.seed);
        fill(model.parameters[model.parameters.slot("likelihood/noise")],
             -4);  // adds nothing to the floor of 1
        prior.initialise(model.parameters, Random(options.seed, "prior"));
    }

    vae::Model model;
    nn::Network prior;

private:
    Networks(const Study& study, const Scaling& scaling, const Options& options)
        : model(study.table.schema, scaling,
                vae::gaussian(scaling, std::vector(scaling.scale.size(), 1.0)),
                {density::Layout::independent(options.latent.value()), options.hidden.value()}),
          prior(model.parameters, "prior",
                {study.attributes.columns(), 2 * options.latent.value()}) {}
};

/// The squared error of reconstruction is averaged over the columns; summed, it drowns the margin.
vae::Phase paper_phase(const Study& study, std::string name,
                       const std::shared_ptr<LinearClasses>& term, Index batches, Index epochs,
                       const Options& options) {
    return {.name = std::move(name),
            .terms = {{vae::reconstruction_term(&vae::Codes::sample, batches),
                       2 / static_cast<double>(study.table.schema.width())},
                      {term}},
            .epochs = epochs,
            .batch_size = options.batch_size.value(),
            .learning_rate = options.learning_rate.value(),
            .schedule = steady,
            .dropout = 0.2F};
}

Matrix<float> points_of(const Matrix<double>& attributes, std::span<const Index> seen,
                        std::span<const Index> wanted) {
    return copy_of<float>(take(linear_prior_inputs(attributes, seen), wanted).view());
}

/// Trains without the first fold's unseen classes, to choose the epochs and both calibrations.
Verdict rehearse_paper(const Study& study, const Summary& summary, Prior& prior, Options& options,
                       Progress& progress) {
    const Fold& fold = study.folds[0];
    Networks networks(study, summary, options);
    const auto labels = numbered_among(fold.seen, study.labels);
    const auto term = std::make_shared<LinearClasses>(
        labels, std::ssize(fold.seen), options.margin, networks.prior,
        points_of(study.attributes, fold.seen, fold.seen));
    LinearClasses everyone({}, 0, 0, networks.prior,
                           points_of(study.attributes, fold.seen, study.whole().seen));
    Progress silence;
    const RowSource& rows = *study.table.values;
    vae::Trainer trainer(networks.model, study.table.values, {RowSet(rows.rows(), fold.training)},
                         {paper_phase(study, "rehearsal", term, 1, endless, options)},
                         options.precision.value(), options.seed, silence);

    const Index steps = divide_up(std::ssize(fold.training), options.batch_size.value());
    Stopping stopping{.fixed = options.epochs,
                      .most = std::max<Index>(divide_up(1500, steps), 5),
                      .patience = std::max<Index>(divide_up(300, steps), 2),
                      .may_inflate = false,
                      .states = std::vector<Record>(1)};
    const Array test_rows = gathered(rows, fold.test);
    vae::Encoding test;
    const auto run_epoch = [&] {
        Record& state = stopping.states[0];
        if (test.mean.rows() == 0 && !state.arrays.empty()) trainer.restore(state);
        trainer.run_epoch();
        if (job::Bookmark::current_journal()) state = trainer.save();
        test = vae::encode(networks.model, test_rows, false);
        std::vector<Trial> trials{{test_rows.rows(), study.classes()}};
        pairwise_kl({test.mean, test.log_variance}, everyone.gaussians(networks.model.parameters),
                    trials[0]);
        return trials;
    };
    const auto keep_codes = [&] {
        FoldCodes& codes = stopping.best_codes;
        codes.test = test.mean;
        codes.evidence = {study.classes(), test.mean.columns()};
        observe_rows(networks.model, *with_rows(study.table.values, fold.training),
                     take(study.labels, fold.training), codes.evidence);
    };
    stopping.rehearse(study, run_epoch, keep_codes, progress);
    options.epochs = stopping.best_epoch;
    prior.calibration =
        calibrate(study, std::vector{stopping.best_codes.trial(study, fold, prior.smoothing)})
            .calibration;
    return calibrate(study, stopping.trials, false);
}

vae::Phase transductive_phase(const Study& study, const Networks& networks, const Prior& prior,
                              Guessing guessing, const Options& options) {
    const auto seen = prior.seen_classes();
    auto classes = prior.candidates(Candidates::unseen);
    std::ranges::sort(classes);
    classes.insert(classes.begin(), seen.begin(), seen.end());
    const Rows unlabeled = guessing.rows;
    const auto term = std::make_shared<LinearClasses>(
        study.labels, study.classes(), options.margin, networks.prior,
        points_of(prior.classes.attributes, seen, classes), std::move(guessing));
    vae::Phase phase = paper_phase(study, "transduction", term, 2,
                                   std::min(transductive_epochs, options.epochs.value()), options);
    const auto choose = [count = unlabeled->rows(), seed = options.seed](
                            Index step, std::span<const Index> rows, std::vector<Index>& chosen) {
        Random random(seed, "unlabeled", step);
        chosen.resize(rows.size());
        for (Index& row : chosen) row = random.below(count);
    };
    phase.feeds = {{unlabeled, choose}};
    return phase;
}

}  // namespace

Fit fit_paper(const Study& study, const Rows& unlabeled, Prior& prior, Options& options,
              Progress& progress) {
    options.latent = options.latent.value_or(100);
    options.hidden = options.hidden.value_or(std::vector<Index>{1000, 1000});
    options.batch_size =
        options.batch_size.value_or(std::clamp<Index>(std::ssize(study.labels) / 16, 8, 128));
    options.learning_rate = options.learning_rate.value_or(5e-4);
    options.precision = options.precision.value_or(fastest_precision());
    const Summary summary = summarise(study.table);
    Phases phases(progress);
    const Verdict verdict = study.folds.empty()
                                ? Verdict()
                                : rehearse_paper(study, summary, prior, options, phases.next(0.5));
    options.epochs = options.epochs.value_or(unrehearsed_epochs);
    progress.note(fmt::format("training the published networks in {} for {}",
                              name_of(*options.precision), counted(*options.epochs, "epoch")));

    Networks networks(study, summary, options);
    const Fold whole = study.whole();
    const auto term = std::make_shared<LinearClasses>(
        study.labels, study.classes(), options.margin, networks.prior,
        points_of(study.attributes, whole.seen, whole.seen));
    vae::Recipe recipe{paper_phase(study, "training", term, 1, *options.epochs, options)};
    if (unlabeled) {
        const Guessing guessing{
            unlabeled, options.unlabeled_classes == Candidates::unseen ? study.classes() : 0,
            static_cast<float>(verdict.calibration.handicap)};
        recipe.push_back(transductive_phase(study, networks, prior, guessing, options));
    }
    vae::Trainer trainer(networks.model, study.table.values,
                         {RowSet::all(std::ssize(study.labels))}, recipe, *options.precision,
                         options.seed, phases.next(1));
    trainer.run();

    const nn::Parameters& parameters = networks.model.parameters;
    const auto bias = parameters[networks.prior.last().bias].row(0);
    prior.linear = {copy_of<double>(parameters[networks.prior.last().weights]),
                    {bias.begin(), bias.end()},
                    verdict.calibration};
    Record findings{{{"settings/precision", name_of(*options.precision)}}, {}};
    findings.put("trace", {{}, trainer.trace().arrays});
    return {std::move(networks.model), verdict, findings};
}

}  // namespace latent::zsl
