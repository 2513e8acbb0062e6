#include "zsl/model/calibration.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "parallel/parallel_for.hpp"
#include "density/mixture_prior.hpp"
#include "metrics/classification.hpp"

namespace latent::zsl {
namespace {

/// A row whose class is the best of its own kind, so that the calibration decides its fate.
struct Contest {
    double seen_cost;
    double unseen_cost;
    bool unseen;
    double weight;  ///< its part in the accuracy of its kind
};

std::vector<double> doubts(const Study& study, const Fold& fold) {
    std::vector<double> doubt(study.classes(), 1);
    for (const Index c : fold.seen) doubt[c] = 0;
    return doubt;
}

std::vector<Contest> find_contests(const Study& study, std::span<const Trial> trials,
                                   std::vector<double>& class_accuracies) {
    std::vector<double> turns(study.classes());
    std::vector<double> wins(study.classes());
    std::vector<Contest> contests;
    std::array<double, 2> totals{};
    for (std::size_t f = 0; f < trials.size(); ++f) {
        const auto truth = take(study.labels, study.folds[f].test);
        const auto doubt = doubts(study, study.folds[f]);
        std::vector<double> sizes(study.classes());
        for (const Index c : truth) ++sizes[c];
        for (Index i = 0; i < std::ssize(truth); ++i) {
            std::array least{std::numeric_limits<float>::max(), std::numeric_limits<float>::max()};
            std::array<Index, 2> best{};
            for (Index c = 0; c < study.classes(); ++c) {
                const bool kind = doubt[c] > 0;
                if (trials[f](i, c) >= least[kind]) continue;
                least[kind] = trials[f](i, c);
                best[kind] = c;
            }
            const bool unseen = doubt[truth[i]] > 0;
            totals[unseen] += 1 / sizes[truth[i]];
            turns[truth[i]] += doubt[truth[i]];
            if (best[unseen] != truth[i]) continue;
            wins[truth[i]] += doubt[truth[i]];
            contests.push_back({least[0], least[1], unseen, 1 / sizes[truth[i]]});
        }
    }
    for (Contest& contest : contests) contest.weight /= totals[contest.unseen];
    for (Index c = 0; c < study.classes(); ++c) {
        if (turns[c] > 0) class_accuracies.push_back(wins[c] / turns[c]);
    }
    return contests;
}

/// Raises the handicap past one row after another. Of the values that are nearly the best, the
/// middle one is the least a matter of chance.
Verdict sweep(std::vector<Contest> contests, double inflation) {
    const auto tipping_point = [&](const Contest& contest) {
        return contest.unseen_cost / inflation - contest.seen_cost;
    };
    std::ranges::sort(contests, {}, tipping_point);
    Verdict verdict;
    double seen = 0;
    double unseen = 0;
    for (const Contest& contest : contests)
        (contest.unseen ? verdict.unseen_accuracy : seen) += contest.weight;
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
        verdict.harmonic_mean = std::max(verdict.harmonic_mean, curve.back().first);
    }
    if (verdict.harmonic_mean < 1e-9) return verdict;
    std::erase_if(curve,
                  [&](const auto& point) { return point.first < 0.995 * verdict.harmonic_mean; });
    verdict.calibration = {curve[curve.size() / 2].second, inflation};
    return verdict;
}

/// Each class is granted a little probability, lest a few wild rows decide.
double log_likelihood(const Study& study, std::span<const Trial> trials,
                      const Calibration& calibration) {
    std::vector<double> totals(trials.size());
    parallel_for(std::ssize(trials), [&](Index f) {
        const Fold& fold = study.folds[f];
        const auto doubt = doubts(study, fold);
        std::vector<float> shares(study.classes());
        for (Index i = 0; i < trials[f].rows(); ++i) {
            for (Index c = 0; c < study.classes(); ++c)
                shares[c] = static_cast<float>(calibration.log_odds(trials[f](i, c), doubt[c]));
            density::normalise(shares);
            totals[f] += std::log(shares[study.labels[fold.test[i]]] +
                                  0.01 / static_cast<double>(shares.size()));
        }
    });
    return std::reduce(totals.begin(), totals.end());
}

}  // namespace

Record Calibration::save() const {
    return {{{"handicap", handicap}, {"inflation", inflation}, {"temperature", temperature}}, {}};
}

Calibration Calibration::load(const Record& record) {
    const Calibration loaded{record.number("handicap"), record.number("inflation"),
                             record.number("temperature")};
    if (!std::isfinite(loaded.handicap) || !(loaded.inflation >= 1) || !(loaded.temperature > 0))
        throw Error("the calibration is out of range");
    return loaded;
}

bool Verdict::clearly_beats(const Verdict& other) const {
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
    return merit() - other.merit() > std::sqrt(std::max(variance, 4e-6));
}

Verdict judge(const Study& study, std::span<const Trial> trials, bool may_inflate) {
    std::vector<double> class_accuracies;
    const auto contests = find_contests(study, trials, class_accuracies);
    Verdict best = sweep(contests, 1);
    for (int step = 1; may_inflate && step <= 10; ++step) {
        const Verdict next = sweep(contests, std::exp2(step * step / 8.0));
        if (next.harmonic_mean > best.harmonic_mean + 0.002) best = next;
    }
    best.class_accuracies = class_accuracies;
    return best;
}

Verdict calibrate(const Study& study, std::span<const Trial> trials, bool may_inflate) {
    Verdict verdict = judge(study, trials, may_inflate);
    double best = log_likelihood(study, trials, verdict.calibration);
    const auto consider = [&](double temperature) {
        Calibration other = verdict.calibration;
        other.temperature = std::max(temperature, 1.0);
        const double value = log_likelihood(study, trials, other);
        if (value <= best) return;
        best = value;
        verdict.calibration = other;
    };
    for (int power = 1; power <= 8; ++power) consider(std::pow(4, power));
    for (const double factor : {2.0, 1.41, 1.19, 1.09}) {
        const double middle = verdict.calibration.temperature;
        consider(middle * factor);
        consider(middle / factor);
    }
    return verdict;
}

}  // namespace latent::zsl
