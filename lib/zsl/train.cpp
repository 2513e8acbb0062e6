#include "zsl/train.hpp"

#include "base/phases.hpp"
#include "vae/inference.hpp"
#include "zsl/model/observation.hpp"
#include "zsl/predict_options.hpp"
#include "zsl/recipes.hpp"
#include "zsl/transductive.hpp"

namespace latent::zsl {
namespace {

/// The Gaussian process takes time as the cube of these.
constexpr Index most_classes_with_rows = 4096;

void check_size(const Prior& prior, const Examples& examples, const Options& options) {
    auto count = std::ranges::count_if(prior.rows, [](Index rows) { return rows > 0; });
    if (examples.unlabeled) count = prior.classes.size();
    if (count > most_classes_with_rows) {
        throw Error("{} could have rows, and the limit is {}", counted(count, "class"),
                    counted(most_classes_with_rows, "class"));
    }
    if (examples.unlabeled && prior.candidates(options.unlabeled_classes).empty())
        throw Error(
            "the unlabelled rows are to be of unseen classes, but every class has training rows");
}

void check_seen(const Prior& prior, const Table& table) {
    const auto seen = prior.seen_classes();
    if (seen.size() < 2)
        throw Error("all rows have the label {}; at least two classes need rows",
                    in_quotes(prior.classes.names[seen[0]]));
    if (std::ranges::max(attribute_points(prior.classes.attributes, seen, 1).values()) == 0)
        throw Error(
            "all classes with rows have the same attributes, so nothing can be learnt from those");
    if (distinct_rows(*table.values, 2).size() < 2)
        throw Error("every column is constant, so there is nothing to learn");
}

void guess_classes(const vae::Model& model, const Rows& unlabeled, Prior& prior,
                   const Options& options, Progress& progress) {
    auto candidates = prior.candidates(options.unlabeled_classes);
    std::ranges::sort(candidates);
    transductive_update(prior, vae::encode(model, *unlabeled).mean, candidates, progress);
}

/// Tells two training sets apart, whatever their files are called and in whatever order their rows
/// come.
std::string split_hash(const Examples& examples, const Classes& classes) {
    std::uint64_t total = 0;
    for (Index row = 0; const auto print : row_hashes(*examples.table.values))
        total += Random(static_cast<Index>(print), classes.names[examples.labels[row++]])();
    return fmt::format("{:016x}", total);
}

ClassCrossValidation study_of(const Examples& examples, const Prior& prior,
                              const Options& options) {
    const auto seen = prior.seen_classes();
    const auto labels = numbered_among(seen, examples.labels);
    const Index enough = std::min<Index>(16'384, (Index{1} << 28) / examples.table.schema.width());
    return {examples.table, labels, take(prior.classes.attributes, seen),
            options.recipe == Recipe::paper ? std::nullopt : std::optional(enough), options.seed};
}

}  // namespace

Record train(const Examples& examples, Classes classes, Options& options, Progress& progress) {
    Prior prior;
    prior.classes = std::move(classes);
    prior.rows.resize(prior.classes.size());
    for (const Index label : examples.labels) ++prior.rows[label];
    for (const Index rows : prior.rows) {
        prior.seen.push_back(rows > 0);
        prior.unseen_weight.push_back(rows > 0 ? 0 : 1);
    }
    check_seen(prior, examples.table);
    check_size(prior, examples, options);
    const ClassCrossValidation cv = study_of(examples, prior, options);
    progress.note(fmt::format("{} seen and {} unseen", counted(cv.classes(), "class"),
                              prior.classes.size() - cv.classes()));
    prior.warn_of_duplicates(progress);
    if (cv.folds.empty())
        progress.warn(
            "with two seen classes none can be held out, so nothing is tuned or calibrated");

    Phases phases(progress);
    Progress& fitting = phases.next(examples.unlabeled ? 0.8 : 1);
    const Fit fit = options.recipe == Recipe::paper
                        ? fit_paper(cv, examples.unlabeled, prior, options, fitting)
                        : fit_default(cv, prior, options, fitting);
    prior.statistics = {prior.classes.size(), fit.model.posterior.units()};
    observe_rows(fit.model, *examples.table.values, examples.labels, prior.statistics);
    prior.predict_gaussians();
    if (examples.unlabeled && !prior.linear)
        guess_classes(fit.model, examples.unlabeled, prior, options, phases.next(1));

    Record stage = fit.model.save("zsl");
    prior.save(stage);
    PredictOptions().save(stage, prior);
    stage.values.insert(fit.findings.values.begin(), fit.findings.values.end());
    stage.arrays.insert(fit.findings.arrays.begin(), fit.findings.arrays.end());
    stage.values.insert({{"split_hash", split_hash(examples, prior.classes)},
                         {"training_rows", std::ssize(examples.labels)},
                         {"unlabeled_rows", examples.unlabeled ? examples.unlabeled->rows() : 0},
                         {"epochs", options.epochs.value()},
                         {"settings/recipe", name_of(options.recipe)},
                         {"settings/margin", options.margin},
                         {"settings/batch_size", options.batch_size.value()},
                         {"settings/learning_rate", options.learning_rate.value()},
                         {"settings/seed", options.seed}});
    if (cv.folds.empty()) return stage;
    stage.values.insert({{"held_out_accuracy", fit.cv_score.unseen_accuracy},
                         {"held_out_harmonic_mean", fit.cv_score.harmonic_mean}});
    const Index held = cv.classes() - std::ssize(cv.folds[0].seen);
    const bool calibrated = std::ranges::max(prior.rows) > 2;
    if (!calibrated)
        progress.warn(
            "with under three rows in each class, seen and unseen classes cannot be balanced; use "
            "zsl-predict --candidates");
    progress.note(fmt::format(
        "on {} held out at a time: {}, {}", counted(held, "class"),
        held > 1 ? fmt::format("accuracy {:.3f} among them", fit.cv_score.unseen_accuracy)
                 : "no choice among them",
        calibrated ? fmt::format("harmonic mean {:.3f} among all", fit.cv_score.harmonic_mean)
                   : "no seen row to spare"));
    return stage;
}

Record few_shot_update(Record stage, Prior prior, const Examples& examples, const Options& options,
                       Progress& progress) {
    const vae::Model model = vae::Model::load(stage);
    for (const Index label : examples.labels) ++prior.rows[label];
    check_size(prior, examples, options);
    if (prior.linear)
        progress.note(
            "the linear prior gives way to the default one, which can learn from a few rows");
    prior.linear.reset();
    observe_rows(model, *examples.table.values, examples.labels, prior.statistics);
    prior.predict_gaussians();
    const GaussianProcess process = prior.process();
    Index taught = 0;
    for (const Index c : prior.candidates(Candidates::unseen)) {
        prior.unseen_weight[c] = std::min(
            prior.unseen_weight[c], process.unseen_weight(static_cast<double>(prior.rows[c])));
        taught += prior.rows[c] > 0;
    }
    progress.note(
        fmt::format("{} of the {} now have labelled rows", taught,
                    counted(std::ssize(prior.candidates(Candidates::unseen)), "unseen class")));
    if (examples.unlabeled) guess_classes(model, examples.unlabeled, prior, options, progress);

    prior.save(stage);
    PredictOptions().save(stage, prior);
    stage.values.erase("source_checksum");
    const Strings hashes{stage.text("split_hash"), split_hash(examples, prior.classes)};
    stage.values["split_hash"] = Record{{}, {{"hashes", Array::of(hashes)}}}.checksum();
    stage.values["training_rows"] = stage.integer("training_rows") + std::ssize(examples.labels);
    if (examples.unlabeled)
        stage.values["unlabeled_rows"] =
            stage.integer("unlabeled_rows") + examples.unlabeled->rows();
    return stage;
}

}  // namespace latent::zsl
