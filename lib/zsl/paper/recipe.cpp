#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "table/views.hpp"
#include "vae/inference.hpp"
#include "vae/likelihood/family.hpp"
#include "vae/train/trainer.hpp"
#include "zsl/linear/hyperparameters.hpp"
#include "zsl/model/observation.hpp"
#include "zsl/model/terms.hpp"
#include "zsl/recipes.hpp"
#include "zsl/validation/early_stopping.hpp"

namespace latent::zsl {
namespace {

constexpr Index unrehearsed_epochs = 20;
constexpr Index transductive_epochs = 10;

/// The published model before training.
struct Networks {
    Networks(const ClassCrossValidation& cv, const Summary& summary, const Options& options)
        : Networks(
              cv,
              standardising(*cv.table.values, summary, possible_normalisations(summary).size() > 1),
              options) {
        model.initialise(summary, options.seed);
        prior.initialise(model.parameters, Random(options.seed, "prior"));
    }

    vae::Model model;
    nn::Sequential prior;

private:
    Networks(const ClassCrossValidation& cv, const Scaling& scaling, const Options& options)
        : model(vae::Model::dense(
              cv.table.schema, scaling, density::LatentSpec::independent(options.latent.value()),
              options.hidden.value(),
              {vae::fixed_variance_gaussian(scaling, std::vector(scaling.scale.size(), 1.0))})),
          prior(model.parameters, "prior", cv.attributes.columns(),
                nn::mlp_layers({}, 2 * options.latent.value())) {}
};

/// The squared error of reconstruction is averaged over the columns; summed, it drowns the margin.
vae::Phase paper_phase(const ClassCrossValidation& cv, std::string name,
                       const std::shared_ptr<LinearClasses>& term, Index batches, Index epochs,
                       const Options& options) {
    return {.name = std::move(name),
            .terms = {{vae::reconstruction_term(&vae::Codes::sample, batches),
                       2 / static_cast<double>(cv.table.schema.width())},
                      {term}},
            .epochs = epochs,
            .batch_size = options.batch_size.value(),
            .learning_rate = options.learning_rate.value(),
            .schedule = constant_schedule,
            .dropout = 0.2F};
}

Matrix<float> points_of(const Matrix<double>& attributes, std::span<const Index> seen,
                        std::span<const Index> wanted) {
    return copy_of<float>(take(linear_prior_inputs(attributes, seen), wanted).view());
}

/// Trains without the first fold's unseen classes, to choose the epochs and both calibrations.
CvScore cross_validate_paper(const ClassCrossValidation& cv, const Summary& summary, Prior& prior,
                             Options& options, Progress& progress) {
    const Fold& fold = cv.folds[0];
    Networks networks(cv, summary, options);
    const auto labels = numbered_among(fold.seen, cv.labels);
    const auto term = std::make_shared<LinearClasses>(
        labels, std::ssize(fold.seen), options.margin, networks.prior,
        points_of(cv.attributes, fold.seen, fold.seen));
    LinearClasses everyone({}, 0, 0, networks.prior,
                           points_of(cv.attributes, fold.seen, cv.whole().seen));
    Progress silence;
    const RowSource& rows = *cv.table.values;
    vae::Trainer trainer(networks.model, cv.table.values, {RowSet(rows.rows(), fold.training)},
                         {paper_phase(cv, "rehearsal", term, 1, endless, options)},
                         options.precision.value(), options.seed, silence);

    const Index steps = divide_up(std::ssize(fold.training), options.batch_size.value());
    EarlyStopping stopping{.fixed = options.epochs,
                           .most = std::max<Index>(divide_up(1500, steps), 5),
                           .patience = std::max<Index>(divide_up(300, steps), 2),
                           .fit_variance_scale = false,
                           .states = std::vector<Record>(1)};
    const Array test_rows = gathered(rows, fold.test);
    vae::Encoding test;
    const auto run_epoch = [&] {
        Record& state = stopping.states[0];
        if (test.mean.rows() == 0 && !state.arrays.empty()) trainer.restore(state);
        trainer.run_epoch();
        if (CheckpointScope::current_journal()) state = trainer.save();
        test = vae::encode(networks.model, test_rows, false);
        std::vector<FoldCosts> fold_costs{{test_rows.rows(), cv.classes()}};
        pairwise_kl({test.mean, test.log_variance}, everyone.gaussians(networks.model.parameters),
                    fold_costs[0]);
        return fold_costs;
    };
    const auto keep_codes = [&] {
        FoldCodes& codes = stopping.best_codes;
        codes.test = test.mean;
        codes.statistics = {cv.classes(), test.mean.columns()};
        observe_rows(networks.model, *with_rows(cv.table.values, fold.training),
                     take(cv.labels, fold.training), codes.statistics);
    };
    stopping.cross_validate(cv, run_epoch, keep_codes, progress);
    options.epochs = stopping.best_epoch;
    prior.calibration =
        calibrate(cv, std::vector{stopping.best_codes.costs(cv, fold, prior.kernel_params)})
            .calibration;
    return calibrate(cv, stopping.fold_costs, false);
}

vae::Phase transductive_phase(const ClassCrossValidation& cv, const Networks& networks,
                              const Prior& prior, Transductive transductive,
                              const Options& options) {
    const auto seen = prior.seen_classes();
    auto classes = prior.candidates(Candidates::unseen);
    std::ranges::sort(classes);
    classes.insert(classes.begin(), seen.begin(), seen.end());
    const Rows unlabeled = transductive.rows;
    const auto term = std::make_shared<LinearClasses>(
        cv.labels, cv.classes(), options.margin, networks.prior,
        points_of(prior.classes.attributes, seen, classes), std::move(transductive));
    vae::Phase phase = paper_phase(cv, "transduction", term, 2,
                                   std::min(transductive_epochs, options.epochs.value()), options);
    const auto choose = [count = unlabeled->rows(), seed = options.seed](
                            Index step, std::span<const Index> rows, std::vector<Index>& chosen) {
        Random random(seed, "unlabeled", step);
        chosen.resize(rows.size());
        for (Index& row : chosen) row = random.below(count);
    };
    phase.samplers = {{unlabeled, choose}};
    return phase;
}

}  // namespace

Fit fit_paper(const ClassCrossValidation& cv, const Rows& unlabeled, Prior& prior, Options& options,
              Progress& progress) {
    options.latent = options.latent.value_or(100);
    options.hidden = options.hidden.value_or(std::vector<Index>{1000, 1000});
    options.batch_size =
        options.batch_size.value_or(std::clamp<Index>(std::ssize(cv.labels) / 16, 8, 128));
    options.learning_rate = options.learning_rate.value_or(5e-4);
    options.precision = options.precision.value_or(fastest_precision());
    const Summary summary = summarise(cv.table);
    Phases phases(progress);
    const CvScore cv_score =
        cv.folds.empty() ? CvScore()
                         : cross_validate_paper(cv, summary, prior, options, phases.next(0.5));
    options.epochs = options.epochs.value_or(unrehearsed_epochs);
    progress.note(fmt::format("training the published networks in {} for {}",
                              name_of(*options.precision), counted(*options.epochs, "epoch")));

    Networks networks(cv, summary, options);
    const Fold whole = cv.whole();
    const auto term =
        std::make_shared<LinearClasses>(cv.labels, cv.classes(), options.margin, networks.prior,
                                        points_of(cv.attributes, whole.seen, whole.seen));
    vae::Recipe recipe{paper_phase(cv, "training", term, 1, *options.epochs, options)};
    if (unlabeled) {
        const Transductive transductive{
            unlabeled, options.unlabeled_classes == Candidates::unseen ? cv.classes() : 0,
            static_cast<float>(cv_score.calibration.unseen_bias)};
        recipe.push_back(transductive_phase(cv, networks, prior, transductive, options));
    }
    vae::Trainer trainer(networks.model, cv.table.values, {RowSet::all(std::ssize(cv.labels))},
                         recipe, *options.precision, options.seed, phases.next(1));
    trainer.run();

    const nn::Parameters& parameters = networks.model.parameters;
    const auto bias = networks.prior.head().bias(parameters);
    prior.linear = {copy_of<double>(networks.prior.head().weights(parameters)),
                    {bias.begin(), bias.end()},
                    cv_score.calibration};
    Record findings{{{"settings/precision", name_of(*options.precision)}}, {}};
    findings.put("trace", trainer.save_traces());
    return {std::move(networks.model), cv_score, findings};
}

}  // namespace latent::zsl
