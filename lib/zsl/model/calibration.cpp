#include "zsl/model/calibration.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "density/mixture_prior.hpp"
#include "metrics/classification.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::zsl {
namespace {

/// A row whose class is the best of its own kind, so that the calibration decides its fate.
struct Contest {
    double seen_cost;
    double unseen_cost;
    bool unseen;
    double weight;  ///< its part in the accuracy of its kind
};

std::vector<double> doubts(const ClassCrossValidation& cv, const Fold& fold) {
    std::vector<double> unseen_weight(cv.classes(), 1);
    for (const Index c : fold.seen) unseen_weight[c] = 0;
    return unseen_weight;
}

std::vector<Contest> find_contests(const ClassCrossValidation& cv,
                                   std::span<const FoldCosts> fold_costs,
                                   std::vector<double>& class_accuracies) {
    std::vector<double> turns(cv.classes());
    std::vector<double> wins(cv.classes());
    std::vector<Contest> contests;
    std::array<double, 2> totals{};
    for (std::size_t f = 0; f < fold_costs.size(); ++f) {
        const auto truth = take(cv.labels, cv.folds[f].test);
        const auto unseen_weight = doubts(cv, cv.folds[f]);
        std::vector<double> sizes(cv.classes());
        for (const Index c : truth) ++sizes[c];
        for (Index i = 0; i < std::ssize(truth); ++i) {
            std::array least{std::numeric_limits<float>::max(), std::numeric_limits<float>::max()};
            std::array<Index, 2> best{};
            for (Index c = 0; c < cv.classes(); ++c) {
                const bool kind = unseen_weight[c] > 0;
                if (fold_costs[f](i, c) >= least[kind]) continue;
                least[kind] = fold_costs[f](i, c);
                best[kind] = c;
            }
            const bool unseen = unseen_weight[truth[i]] > 0;
            totals[unseen] += 1 / sizes[truth[i]];
            turns[truth[i]] += unseen_weight[truth[i]];
            if (best[unseen] != truth[i]) continue;
            wins[truth[i]] += unseen_weight[truth[i]];
            contests.push_back({least[0], least[1], unseen, 1 / sizes[truth[i]]});
        }
    }
    for (Contest& contest : contests) contest.weight /= totals[contest.unseen];
    for (Index c = 0; c < cv.classes(); ++c) {
        if (turns[c] > 0) class_accuracies.push_back(wins[c] / turns[c]);
    }
    return contests;
}

/// Raises the handicap past one row after another. Of the values that are nearly the best, the
/// middle one is the least a matter of chance.
CvScore sweep(std::vector<Contest> contests, double variance_scale) {
    const auto tipping_point = [&](const Contest& contest) {
        return contest.unseen_cost / variance_scale - contest.seen_cost;
    };
    std::ranges::sort(contests, {}, tipping_point);
    CvScore cv_score;
    double seen = 0;
    double unseen = 0;
    for (const Contest& contest : contests)
        (contest.unseen ? cv_score.unseen_accuracy : seen) += contest.weight;
    std::vector<std::pair<double, double>> curve;
    for (std::size_t i = 0; i + 1 < contests.size(); ++i) {
        if (contests[i].unseen) {
            unseen += contests[i].weight;
        } else {
            seen -= contests[i].weight;
        }
        curve.emplace_back(
            metrics::harmonic_mean(seen, unseen),
            std::midpoint(tipping_point(contests[i]), tipping_point(contests[i + 1])));
        cv_score.harmonic_mean = std::max(cv_score.harmonic_mean, curve.back().first);
    }
    if (cv_score.harmonic_mean < 1e-9) return cv_score;
    std::erase_if(curve,
                  [&](const auto& point) { return point.first < 0.995 * cv_score.harmonic_mean; });
    cv_score.calibration = {curve[curve.size() / 2].second, variance_scale};
    return cv_score;
}

/// Each class is granted a little probability, lest a few wild rows decide.
double log_likelihood(const ClassCrossValidation& cv, std::span<const FoldCosts> fold_costs,
                      const Calibration& calibration) {
    std::vector<double> totals(fold_costs.size());
    parallel_for(std::ssize(fold_costs), [&](Index f) {
        const Fold& fold = cv.folds[f];
        const auto unseen_weight = doubts(cv, fold);
        std::vector<float> shares(cv.classes());
        for (Index i = 0; i < fold_costs[f].rows(); ++i) {
            for (Index c = 0; c < cv.classes(); ++c)
                shares[c] =
                    static_cast<float>(calibration.log_odds(fold_costs[f](i, c), unseen_weight[c]));
            density::softmax(shares);
            totals[f] += std::log(shares[cv.labels[fold.test[i]]] +
                                  0.01 / static_cast<double>(shares.size()));
        }
    });
    return std::reduce(totals.begin(), totals.end());
}

}  // namespace

Record Calibration::save() const {
    return {{{"unseen_bias", unseen_bias},
             {"variance_scale", variance_scale},
             {"temperature", temperature}},
            {}};
}

Calibration Calibration::load(const Record& record) {
    const Calibration loaded{record.number("unseen_bias"), record.number("variance_scale"),
                             record.number("temperature")};
    if (!std::isfinite(loaded.unseen_bias) || !(loaded.variance_scale >= 1) ||
        !(loaded.temperature > 0))
        throw Error("the calibration is out of range");
    return loaded;
}

bool CvScore::clearly_beats(const CvScore& other) const {
    if (other.class_accuracies.empty()) return true;
    const auto count = static_cast<double>(class_accuracies.size());
    double sum = 0;
    double squares = 0;
    for (std::size_t c = 0; c < class_accuracies.size(); ++c) {
        const double gain = class_accuracies[c] - other.class_accuracies[c];
        sum += gain;
        squares += gain * gain;
    }
    const double variance = (squares - sum * sum / count) / std::max(count - 1, 1.0) / count;
    return score() - other.score() > std::sqrt(std::max(variance, 4e-6));
}

CvScore evaluate_folds(const ClassCrossValidation& cv, std::span<const FoldCosts> fold_costs,
                       bool fit_variance_scale) {
    std::vector<double> class_accuracies;
    const auto contests = find_contests(cv, fold_costs, class_accuracies);
    CvScore best = sweep(contests, 1);
    for (int step = 1; fit_variance_scale && step <= 10; ++step) {
        const CvScore next = sweep(contests, std::exp2(step * step / 8.0));
        if (next.harmonic_mean > best.harmonic_mean + 0.002) best = next;
    }
    best.class_accuracies = class_accuracies;
    return best;
}

CvScore calibrate(const ClassCrossValidation& cv, std::span<const FoldCosts> fold_costs,
                  bool fit_variance_scale) {
    CvScore cv_score = evaluate_folds(cv, fold_costs, fit_variance_scale);
    double best = log_likelihood(cv, fold_costs, cv_score.calibration);
    const auto consider = [&](double temperature) {
        Calibration other = cv_score.calibration;
        other.temperature = std::max(temperature, 1.0);
        const double value = log_likelihood(cv, fold_costs, other);
        if (value <= best) return;
        best = value;
        cv_score.calibration = other;
    };
    for (int power = 1; power <= 8; ++power) consider(std::pow(4, power));
    for (const double factor : {2.0, 1.41, 1.19, 1.09}) {
        const double middle = cv_score.calibration.temperature;
        consider(middle * factor);
        consider(middle / factor);
    }
    return cv_score;
}

}  // namespace latent::zsl
