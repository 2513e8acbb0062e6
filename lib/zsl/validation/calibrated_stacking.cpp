#include "zsl/validation/calibrated_stacking.hpp"

#include <array>
#include <cassert>
#include <cmath>
#include <numeric>

#include "math/softmax.hpp"
#include "metrics/classification.hpp"
#include "parallel/parallel_for.hpp"
#include "zsl/validation/cost_limits.hpp"

namespace latent::zsl {
namespace {

/// This much probability is spread over the classes, so that no wrong label sets the temperature.
constexpr double label_smoothing = 0.01;

/// A test row whose class is the nearest of its kind, seen or unseen. So whether it is classified
/// correctly depends only on which side of a threshold the unseen bias lies.
struct Threshold {
    double seen_cost;    ///< of the nearest seen class
    double unseen_cost;  ///< of the nearest unseen class
    bool unseen;
    double weight;  ///< its part in the per-class accuracy of its kind
};

/// Also gives CvScore::class_accuracies.
std::pair<std::vector<Threshold>, std::vector<double>> find_thresholds(
    const ClassCrossValidation& cv, std::span<const FoldCosts> costs) {
    std::vector<double> tested(cv.classes());  // rows, while the class is held out
    std::vector<double> correct(cv.classes());
    std::vector<Threshold> thresholds;
    std::array<double, 2> totals{};
    for (std::size_t f = 0; f < costs.size(); ++f) {
        const auto truth = take(cv.labels, cv.folds[f].test);
        const auto held_out = cv.folds[f].unseen_among(cv.classes());
        std::vector<double> sizes(cv.classes());
        for (const Index c : truth) ++sizes[c];
        for (Index i = 0; i < std::ssize(truth); ++i) {
            const NearestClasses nearest(costs[f].row(i), held_out);
            const Index label = truth[i];
            const bool unseen = held_out[label] > 0;
            totals[unseen] += 1 / sizes[label];
            tested[label] += held_out[label];
            if (nearest.classes[unseen] != label) continue;
            correct[label] += held_out[label];
            thresholds.push_back({nearest.cost[0], nearest.cost[1], unseen, 1 / sizes[label]});
        }
    }
    for (Threshold& threshold : thresholds) threshold.weight /= totals[threshold.unseen];
    std::vector<double> accuracies;
    for (Index c = 0; c < cv.classes(); ++c) {
        if (tested[c] > 0) accuracies.push_back(correct[c] / tested[c]);
    }
    return {thresholds, accuracies};
}

/// Sweeps the unseen bias over the thresholds. The median of the nearly best values is less noisy
/// than the best.
CvScore fit_calibrated_stacking(std::vector<Threshold> thresholds, double variance_scale) {
    constexpr double nearly_best = 0.995;
    const auto bias = [&](const auto& row) {
        return row.unseen_cost / variance_scale - row.seen_cost;
    };
    std::ranges::sort(thresholds, {}, bias);
    CvScore best;
    std::array<double, 2> accuracy{};  // seen and unseen
    for (const Threshold& threshold : thresholds)
        (threshold.unseen ? best.unseen_accuracy : accuracy[0]) += threshold.weight;
    std::vector<std::pair<double, double>> curve;  // harmonic mean and bias
    for (std::size_t i = 0; i + 1 < thresholds.size(); ++i) {
        const Threshold& passed = thresholds[i];
        accuracy[passed.unseen] += passed.unseen ? passed.weight : -passed.weight;
        curve.emplace_back(metrics::harmonic_mean(accuracy[0], accuracy[1]),
                           std::midpoint(bias(passed), bias(thresholds[i + 1])));
        best.harmonic_mean = std::max(best.harmonic_mean, curve.back().first);
    }
    if (best.harmonic_mean < 1e-9) return best;  // zero, but for rounding
    std::erase_if(curve,
                  [&](auto point) { return point.first < nearly_best * best.harmonic_mean; });
    best.calibration = {curve[curve.size() / 2].second, variance_scale};
    return best;
}

double log_likelihood(const ClassCrossValidation& cv, std::span<const FoldCosts> costs,
                      const Calibration& calibration) {
    const double smoothing = label_smoothing / static_cast<double>(cv.classes());
    std::vector<double> totals(costs.size());
    parallel_for(std::ssize(costs), [&](Index f) {
        const auto weights = cv.folds[f].unseen_among(cv.classes());
        std::vector<float> row(cv.classes());
        for (Index i = 0; i < costs[f].rows(); ++i) {
            for (Index c = 0; c < cv.classes(); ++c)
                row[c] = static_cast<float>(calibration.log_odds(costs[f](i, c), weights[c]));
            softmax(row);
            totals[f] += std::log(row[cv.labels[cv.folds[f].test[i]]] + smoothing);
        }
    });
    return std::reduce(totals.begin(), totals.end());
}

}  // namespace

CvScore evaluate_folds(const ClassCrossValidation& cv, std::span<const FoldCosts> costs,
                       bool fit_variance_scale) {
    assert(costs.size() == cv.folds.size());
    const auto [thresholds, class_accuracies] = find_thresholds(cv, costs);
    CvScore best = fit_calibrated_stacking(thresholds, 1);
    for (int step = 1; fit_variance_scale && step <= 10; ++step) {  // scales from 1.09 to 5,800
        const CvScore next = fit_calibrated_stacking(thresholds, std::exp2(step * step / 8.0));
        if (next.harmonic_mean > best.harmonic_mean) best = next;
    }
    best.class_accuracies = class_accuracies;
    return best;
}

CvScore calibrate(const ClassCrossValidation& cv, std::span<const FoldCosts> costs,
                  bool fit_variance_scale) {
    CvScore score = evaluate_folds(cv, costs, fit_variance_scale);
    double best = log_likelihood(cv, costs, score.calibration);
    const auto consider = [&](double temperature) {
        Calibration other = score.calibration;
        other.temperature = std::max(temperature, 1.0);
        const double value = log_likelihood(cv, costs, other);
        if (value <= best) return;
        best = value;
        score.calibration = other;
    };
    // A grid, then bisection on the logarithm.
    for (int power = 1; power <= 8; ++power) consider(std::pow(4, power));
    for (const double factor : {2.0, 1.41, 1.19, 1.09}) {
        const double middle = score.calibration.temperature;
        consider(middle * factor);
        consider(middle / factor);
    }
    score.calibration.cost_limits = cost_limits(cv, costs);
    return score;
}

}  // namespace latent::zsl
