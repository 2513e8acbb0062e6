#include "zsl/transductive/trial.hpp"

#include <array>

#include "math/eigen.hpp"
#include "parallel/parallel_for.hpp"
#include "zsl/transductive/em.hpp"

namespace latent::zsl {
namespace {

/// A non-inferiority test: the gain, less two standard errors, may be a loss of this much.
constexpr double tolerated_loss = 0.01;

/// For each class: its test rows, and how many are right without and with EM.
struct Trial {
    explicit Trial(Index classes) : counts(classes, 3) {}

    void add(const Prior& prior, const Matrix<float>& unlabeled, Candidates classes,
             const Matrix<float>& codes, std::span<const Index> labels) {
        const auto candidates = prior.candidates(classes);
        Prior updated = prior;
        Progress no_progress;
        transductive_em(updated, unlabeled, candidates, no_progress);
        for (const Index label : labels) ++counts(label, 0);
        for (Index column = 1; const Prior* model : {&prior, &std::as_const(updated)}) {
            const Matrix<float> logits = model->log_odds({codes, {}}, candidates);
            for (Index i = 0; i < codes.rows(); ++i) {
                const auto best = std::ranges::max_element(logits.row(i)) - logits.row(i).begin();
                counts(labels[i], column) += candidates[best] == labels[i];
            }
            ++column;
        }
    }

    PairedGain gain() const {
        std::array<std::vector<double>, 2> accuracies;
        for (Index c = 0; c < counts.rows(); ++c) {
            const auto row = counts.row(c);
            if (row[0] == 0) continue;
            accuracies[0].push_back(row[1] / row[0]);
            accuracies[1].push_back(row[2] / row[0]);
        }
        return {accuracies[1], accuracies[0]};
    }

    Matrix<double> counts;  ///< [C×3]
};

}  // namespace

bool em_is_safe_on_folds(const ClassCrossValidation& cv, Callback<FoldCodes(Index fold)> codes_of,
                         const KernelParams& kernel, const Calibration& calibration) {
    if (cv.held_out() < 2) return true;
    std::vector trials(cv.folds.size(), Trial(cv.classes()));
    parallel_for(std::ssize(trials), [&](Index f) {
        const Fold& fold = cv.folds[f];
        const FoldCodes codes = codes_of(f);
        const auto& counts = codes.statistics.count;
        Prior prior = Prior::untrained(
            {Strings(cv.classes()), {}, cv.attributes, first_indices(cv.classes())},
            {counts.begin(), counts.end()});
        prior.statistics = codes.statistics;
        prior.predictor = kernel;
        prior.calibration = calibration;
        prior.predict_classes();
        const auto labels = take(cv.labels, fold.test);
        auto held_out = first_indices(std::ssize(labels));
        std::erase_if(held_out, [&](Index i) { return prior.seen[labels[i]] != 0; });
        const Matrix<float> rows = take(codes.test, held_out);
        trials[f].add(prior, rows, Candidates::unseen, rows, take(labels, held_out));
    });
    Trial total(cv.classes());
    for (const Trial& trial : trials) as_eigen(total.counts) += as_eigen(trial.counts);
    const PairedGain gain = total.gain();
    return gain.mean - 2 * gain.standard_error >= -tolerated_loss;
}

// A few rows can show harm, but not its absence.
bool em_is_safe_on_rows(const Prior& prior, const Matrix<float>& unlabeled, Candidates classes,
                        const Matrix<float>& codes, std::span<const Index> labels) {
    Trial trial(prior.classes.size());
    trial.add(prior, unlabeled, classes, codes, labels);
    return trial.gain().mean >= -tolerated_loss;
}

}  // namespace latent::zsl
