#include "zsl/shared/fit.hpp"

#include <cmath>

#include "math/directions.hpp"
#include "math/softmax.hpp"
#include "math/stats/disclosure.hpp"
#include "vae/inference.hpp"
#include "zsl/shared/pseudo_labels.hpp"
#include "zsl/validation/calibrated_stacking.hpp"
#include "zsl/validation/cost_limits.hpp"
#include "zsl/validation/optimism.hpp"

namespace latent::zsl {
namespace {

/// Fewer held-out classes cannot show that a correction is better than none.
constexpr Index least_classes_to_correct = 10;
/// Of the descriptions' weight, if every class has rows, and on average enough.
constexpr double share_beside_rows = 0.25;

Matrix<float> in_float32(const RowSource& rows) {
    Matrix<float> values(rows.rows(), rows.columns());
    rows.all().read(0, values);
    return values;
}

/// The examples with their further rows appended to the table, and with pseudo-labels for a
/// subsample of the unlabelled ones.
std::pair<Examples, PseudoLabels> with_pseudo_labels(const Examples& examples, const Prior& prior,
                                                     const Options& options, Progress& progress) {
    Examples all{examples.table, examples.labels};
    if (examples.further_rows)
        all.table.values = stacked({all.table.values, examples.further_rows});
    all.labels.resize(all.table.values->rows(), no_label);
    const Index most = FoldPlan::usual_most_rows(all.table.schema);
    const auto known = all.row_numbers(true, most, options.seed);
    const auto unknown = all.row_numbers(false, most, options.seed);
    const ClassStatistics labelled(in_float32(*with_rows(all.table.values, known)),
                                   take(all.labels, known), prior.classes.size());
    PseudoLabels pseudo =
        pseudo_label(in_float32(*with_rows(all.table.values, unknown)), prior.classes.attributes,
                     labelled, prior.candidates(options.unlabeled_classes), progress);
    auto sizes = labelled.count;
    for (const Index label : pseudo.labels) {
        if (label != no_label) ++sizes[label];
    }
    for (std::size_t i = 0; i < unknown.size(); ++i) {
        // Codes are centred, so a class that is dropped later would follow from the others.
        Index& label = pseudo.labels[i];
        if (options.model_only && label != no_label && too_few(sizes[label])) label = no_label;
        all.labels[unknown[i]] = label;
    }
    if (all.row_numbers(true).empty())
        throw Error(
            "no class gets {}, so the rows could be read from the model; add rows, or do without "
            "--model-only",
            counted(fewest_rows, "row"));
    return {std::move(all), std::move(pseudo)};
}

/// Pseudo-labels cannot calibrate a model by its likelihood, as it learns their errors too. So the
/// temperature is raised until the `unlabeled` rows get no more than this mean `confidence`.
void limit_confidence(Model& model, const Rows& unlabeled, double confidence,
                      const Options& options) {
    constexpr Index most_rows = 2048;
    constexpr double most_temperature = 64;
    constexpr double step = 1.1;
    const auto rows = Random(options.seed, "confidence").subset(unlabeled->rows(), most_rows);
    const Matrix<float> codes = vae::encode(model.vae, *with_rows(unlabeled, rows)).mean;
    Matrix<float> logits =
        model.prior.log_odds({codes, {}}, model.prior.candidates(options.unlabeled_classes));
    const auto mean_confidence = [](Matrix<float> table) {
        for (Index i = 0; i < table.rows(); ++i) softmax(table.row(i));
        return as_eigen(table).rowwise().maxCoeff().mean();
    };
    double& temperature = model.prior.calibration.temperature;
    for (; temperature < most_temperature && mean_confidence(logits) > confidence;
         temperature *= step)
        as_eigen(logits) /= static_cast<float>(step);
}

/// Chooses whether to correct the descriptions, and calibrates.
CvScore cross_validate_space(const SharedEncoding& encoding, SharedSpace& space) {
    const ClassCrossValidation& cv = encoding.cv;
    auto costs = encoding.costs(space);
    if (cv.classes() >= least_classes_to_correct) {
        SharedSpace corrected = space;
        corrected.corrected = true;
        auto other = encoding.costs(corrected);
        const PairedGain gain(evaluate_folds(cv, other, false).class_accuracies,
                              evaluate_folds(cv, costs, false).class_accuracies);
        if (gain.mean > gain.standard_error) {
            space = corrected;
            costs = std::move(other);
        }
    }
    CvScore score = calibrate(cv, costs, false);
    const Matrix<double> directions = space.directions(cv.attributes);
    score.calibration.cost_limits =
        rotated_cost_limits(cv, encoding.codes, [&](const ClassStatistics& statistics) {
            return space.predict(directions, statistics).means;
        });
    return score;
}

}  // namespace

Fitted fit_in_shared_space(const Examples& examples, Prior prior,
                           std::optional<SharedEncoding> labelled, const Options& options,
                           Progress& progress) {
    // So few labels cannot calibrate the classes that have none.
    const bool few_labels = examples.has_unlabeled() && std::ranges::max(prior.rows) < enough_rows;
    const auto [all, pseudo] = examples.has_unlabeled()
                                   ? with_pseudo_labels(examples, prior, options, progress)
                                   : std::pair(examples, PseudoLabels());
    const auto sizes = all.class_sizes(prior.classes.size());
    const SharedEncoding& encoding = labelled && pseudo.count() == 0
                                         ? *labelled
                                         : labelled.emplace(all, prior.classes, options.seed);
    SharedSpace space = encoding.space;
    space.places_empty_classes = few_labels && pseudo.count() > 0;
    if (std::ranges::min(sizes) > 0 && encoding.cv.rows() >= enough_rows * prior.classes.size())
        space.description_weight *= share_beside_rows;
    const CvScore score = cross_validate_space(encoding, space);
    prior.predictor = SharedPrior{space};
    prior.calibration = score.calibration;
    for (const Index c : prior.candidates(Candidates::unseen)) {
        const auto rows = static_cast<double>(sizes[c]);
        prior.unseen_weight[c] = space.places_empty_classes ? 0 : SharedSpace::unseen_weight(rows);
    }
    prior.warn_of_duplicates(progress);

    Fitted result{Model::of(encoding.model(), prior, all), options};
    result.unlabeled_rows = pseudo.count();
    if (result.unlabeled_rows == 0) {
        report_score(score, encoding.cv, result.report, progress);
    } else {
        limit_confidence(result.model, examples.unlabeled(), pseudo.confidence, options);
    }
    if (space.corrected) progress.detail("the classes with rows correct the descriptions");
    const auto refit = [&](const Examples& fewer) {
        const SharedEncoding other(fewer, prior.classes, options.seed);
        Prior other_prior = prior;
        other_prior.predictor = SharedPrior{other.space};
        return Model::of(other.model(), other_prior, fewer);
    };
    measure_optimism(all, std::ssize(examples.labels), result.model, refit, options.seed,
                     result.report);
    return result;
}

Index update_in_shared_space(Prior& prior, const Matrix<float>& codes, Candidates classes,
                             Index seed, Progress& progress) {
    const SharedSpace& space = std::get<SharedPrior>(prior.predictor).space;
    const Index most = FoldPlan::usual_most_rows(prior.classes.schema);
    const Matrix<float> sample =
        take(codes, Random(seed, "pseudo-labels").subset(codes.rows(), most));
    ClassStatistics labelled = prior.statistics;
    labelled.mean = centred_on(space.origin, labelled.mean);
    const PseudoLabels pseudo =
        pseudo_label(centred_on(space.origin, sample), space.directions(prior.classes.attributes),
                     labelled, prior.candidates(classes), progress);
    for (Index i = 0; i < sample.rows(); ++i) {
        const Index c = pseudo.labels[i];
        if (c == no_label) continue;
        prior.statistics.add_row(c, sample.row(i));
        prior.unseen_weight[c] =
            std::min(prior.unseen_weight[c], SharedSpace::unseen_weight(prior.statistics.count[c]));
    }
    prior.predict_classes();
    return pseudo.count();
}

}  // namespace latent::zsl
