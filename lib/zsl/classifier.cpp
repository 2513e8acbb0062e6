#include "zsl/classifier.hpp"

#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "math/softmax.hpp"
#include "math/stats/lda.hpp"
#include "parallel/parallel_for.hpp"
#include "vae/inference.hpp"
#include "zsl/linear/linear_vae.hpp"
#include "zsl/validation/cost_limits.hpp"
#include "zsl/validation/optimism.hpp"

namespace latent::zsl {
namespace {

constexpr Index most_classifier_units = 1024;  // a wider table is reduced by PCA
/// The final regression has as many rows as give this many values.
constexpr Index most_regression_values = Index{1} << 26;
/// The path of penalties, on columns whose mean variance is 1. It ends where the loss rises.
constexpr double strongest_penalty = 1024;
constexpr double weakest_penalty = 1.0 / 1024;
constexpr double penalty_step = 4;
constexpr double penalty_without_test_rows = 1;

/// The rows of the folds under one normalisation. The rotation changes no prediction, as the
/// penalty is the same in all directions, but it speeds the regression and lets diagonal Gaussians
/// fit.
struct RotatedRows {
    RotatedRows() = default;
    RotatedRows(const ClassCrossValidation& cv, const Summary& summary, Normalisation kind)
        : normalisation(kind) {
        const Index columns = cv.table.schema.width();
        const Index width = columns <= most_classifier_units
                                ? columns
                                : std::min(most_classifier_units, cv.rows() - 1);
        features = {cv.table, summary, kind, width};
        rotation = within_class_axes(features.values, cv.labels, cv.classes());
    }

    Matrix<float> codes() const { return product(features.values, rotation); }
    void serialize(auto& archive) { archive(normalisation, features, rotation); }

    Normalisation normalisation{};
    Features features;
    Matrix<float> rotation;
};

struct PenaltyChoice {
    void serialize(auto& archive) { archive(penalty, loss, accuracy, classifier); }

    double penalty = penalty_without_test_rows;
    double loss = 0;  ///< the Brier score of the test rows
    double accuracy = 0;
    LinearClassifier classifier{};  ///< of the first fold
};

struct RegressionFold {
    RegressionFold(const ClassCrossValidation& cv, const Fold& fold, const Matrix<float>& codes)
        : training(take(codes, fold.training)),
          test(take(codes, fold.test)),
          training_labels(take(cv.labels, fold.training)),
          test_labels(take(cv.labels, fold.test)),
          classifier(LinearClassifier::zero(cv.classes(), codes.columns())) {}

    /// The sums over the test rows. An outlier would decide a choice by cross-entropy.
    void add_scores(double& brier_score, double& correct) const {
        Matrix<float> table = classifier.logits(test);
        for (Index i = 0; i < table.rows(); ++i) {
            const auto row = table.row(i);
            correct += std::ranges::max_element(row) == row.begin() + test_labels[i];
            softmax(row);
            row[test_labels[i]] -= 1;
            for (const float error : row) brier_score += error * error;
        }
    }

    Matrix<float> training;
    Matrix<float> test;
    std::vector<Index> training_labels;
    std::vector<Index> test_labels;
    LinearClassifier classifier;
};

PenaltyChoice choose_penalty(const ClassCrossValidation& cv, const Matrix<float>& codes,
                             double strongest = strongest_penalty,
                             double weakest = weakest_penalty) {
    std::vector<RegressionFold> folds;
    folds.reserve(cv.folds.size());
    for (const Fold& fold : cv.folds) folds.emplace_back(cv, fold, codes);
    PenaltyChoice best{.classifier = folds[0].classifier};
    const auto tested = static_cast<double>(folds.size() * folds[0].test_labels.size());
    if (tested == 0) return best;
    for (double penalty = strongest; penalty >= weakest; penalty /= penalty_step) {
        ranks::barrier();  // lets all ranks stop here
        parallel_for(std::ssize(folds), [&](Index f) {
            RegressionFold& fold = folds[f];
            fold.classifier =
                logistic_regression(fold.training, fold.training_labels, penalty, fold.classifier);
        });
        PenaltyChoice next{.penalty = penalty, .classifier = folds[0].classifier};
        for (const RegressionFold& fold : folds) fold.add_scores(next.loss, next.accuracy);
        next.loss /= tested;
        next.accuracy /= tested;
        if (penalty < strongest && next.loss > best.loss) break;
        best = std::move(next);
    }
    return best;
}

std::pair<RotatedRows, PenaltyChoice> choose_normalisation(const ClassCrossValidation& cv,
                                                           const Summary& summary,
                                                           std::span<const Normalisation> kinds,
                                                           Progress& progress) {
    std::pair<RotatedRows, PenaltyChoice> best;
    for (double done = 0; const Normalisation kind : kinds) {
        RotatedRows rows(cv, summary, kind);
        PenaltyChoice choice = choose_penalty(cv, rows.codes());
        progress.detail(
            fmt::format("{} normalisation, penalty {}: Brier score {:.4f}, accuracy {:.3f}",
                        name_of(kind), choice.penalty, choice.loss, choice.accuracy));
        if (done == 0 || choice.loss < best.second.loss)
            best = {std::move(rows), std::move(choice)};
        progress.advance(++done / static_cast<double>(kinds.size()),
                         "cross-validating the penalty");
    }
    return best;
}

/// On a random sample of the labelled rows, so that the classes have their true sizes.
LinearClassifier final_regression(const Examples& examples, const vae::Model& model,
                                  const PenaltyChoice& choice, Index seed) {
    const auto& weights = choice.classifier.weights;
    const Index most = most_regression_values / std::max(weights.rows(), weights.columns());
    const auto rows = examples.row_numbers(true, most, seed);
    return logistic_regression(vae::encode(model, *with_rows(examples.table.values, rows)).mean,
                               take(examples.labels, rows), choice.penalty, choice.classifier);
}

}  // namespace

Fitted fit_classifier(const Examples& examples, Prior prior, const Options& options,
                      Progress& progress) {
    const auto seen = prior.seen_classes();
    const FoldPlan plan{.held_out = 0,
                        .most_rows = FoldPlan::usual_most_rows(examples.table.schema),
                        .seed = options.seed};
    const ClassCrossValidation cv(examples, prior.classes.attributes, seen, plan);
    const Summary summary = summarise(cv.table);
    const auto search = checkpointed("penalty", [&] {
        const auto kinds = possible_normalisations(summary);
        if (cv.classes() <= most_searched_classes)
            return choose_normalisation(cv, summary, kinds, progress);
        const auto sample = cv.sample_of_classes(most_searched_classes, plan.seed);
        const auto [chosen, found] =
            choose_normalisation(sample, summarise(sample.table), kinds, progress);
        const RotatedRows all(cv, summary, chosen.normalisation);
        return std::pair(all, choose_penalty(cv, all.codes(), found.penalty, found.penalty));
    });
    const RotatedRows& rows = search.first;
    const PenaltyChoice& choice = search.second;
    vae::Model model = linear_vae(cv, summary, rows.features, rows.rotation);
    prior.predictor = checkpointed(
        "regression", [&] { return final_regression(examples, model, choice, options.seed); });
    prior.calibration.cost_limits = rotated_cost_limits(
        cv, rows.codes(), [](const ClassStatistics& statistics) { return statistics.mean; });

    Fitted result{Model::of(std::move(model), prior, examples), options};
    result.report.values = {{"normalisation", name_of(rows.normalisation)},
                            {"penalty", choice.penalty}};
    progress.note(fmt::format("logistic regression with {} normalisation and a penalty of {}",
                              name_of(rows.normalisation), choice.penalty));
    if (!cv.folds[0].test.empty()) {
        result.report.values["held_out_accuracy"] = choice.accuracy;
        progress.note(fmt::format("cross-validation: accuracy {:.3f}", choice.accuracy));
    }
    const auto refit = [&](const Examples& fewer) {
        const ClassCrossValidation other(fewer, prior.classes.attributes, seen, plan);
        const Summary columns = summarise(other.table);
        const RotatedRows rotated(other, columns, rows.normalisation);
        return Model::of(linear_vae(other, columns, rotated.features, rotated.rotation), prior,
                         fewer);
    };
    measure_optimism(examples, std::ssize(examples.labels), result.model, refit, options.seed,
                     result.report);
    return result;
}

}  // namespace latent::zsl
