#include "chain/anomaly.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "math/stats/disclosure.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::chain {
namespace {

/// Stands for −∞ and NaN, since stored numbers must be finite.
constexpr double lowest_score = -1e300;
/// The distribution is thinned to steps of this mass, or of this fraction of the remaining tail if
/// that is less, since thresholds are set in the tail.
constexpr double largest_step = 1e-3;
constexpr double steps_in_tail = 200;
/// Relative. Rounding must not make a training row score worse than itself.
constexpr double score_tolerance = 1e-11;

/// A binary search without the branches of std::lower_bound, half of which would be mispredicted.
Index count_above(std::span<const double> descending, double value) {
    Index count = 0;
    for (auto step = static_cast<Index>(std::bit_floor(descending.size())); step > 0; step /= 2) {
        const Index next = std::min(count + step, std::ssize(descending));
        count = descending[next - 1] > value ? next : count;
    }
    return count;
}

}  // namespace

AnomalyScale::AnomalyScale(std::span<const double> scores, std::span<const double> weights,
                           Index earlier_stages)
    : earlier_stages_(earlier_stages) {
    std::vector<std::pair<double, double>> ranked;
    for (std::size_t i = 0; i < scores.size(); ++i) {
        if (weights[i] > 0) ranked.emplace_back(std::fmax(scores[i], lowest_score), weights[i]);
    }
    std::ranges::sort(ranked, std::greater(), &std::pair<double, double>::first);
    const double total = std::reduce(weights.begin(), weights.end());
    double fraction = 0;
    for (std::size_t i = 0; i < ranked.size(); ++i) {
        fraction += ranked[i].second / total;
        const bool last = i + 1 == ranked.size();
        const double step = std::min(largest_step, (1 - fraction) / steps_in_tail);
        const double next = last ? 0 : fraction + ranked[i + 1].second / total;
        if (!last && next - (cumulative_.empty() ? 0 : cumulative_.back()) < step) continue;
        scores_.push_back(ranked[i].first);
        cumulative_.push_back(last ? 1 : std::min(fraction, 1.0));
    }
}

std::optional<AnomalyScale> AnomalyScale::load(const Record& stage) {
    if (!stage.arrays.contains("anomaly/scores")) return {};
    AnomalyScale scale;
    scale.scores_ = stage.numbers("anomaly/scores", {Record::any});
    scale.cumulative_ = stage.numbers("anomaly/shares", {std::ssize(scale.scores_)});
    scale.earlier_stages_ = stage.integer("anomaly/earlier_stages");
    if (scale.earlier_stages_ < 0 || scale.earlier_stages_ > 1000)
        throw Error("earlier_stages is out of range");
    return scale;
}

void AnomalyScale::save(Record& stage) const {
    stage.put("anomaly", {{{"earlier_stages", earlier_stages_}},
                          {{"scores", Array::of(scores_)}, {"shares", Array::of(cumulative_)}}});
}

void AnomalyScale::pool_into(Record& stage, Index rows) const {
    const auto before = load(stage);
    if (!before || before->earlier_stages_ != earlier_stages_) return save(stage);
    std::vector<double> scores;
    std::vector<double> weights;
    const auto pool = [&](const AnomalyScale& part, Index count) {
        scores.insert(scores.end(), part.scores_.begin(), part.scores_.end());
        for (const double mass : part.masses())
            weights.push_back(mass * static_cast<double>(count));
    };
    pool(*before, stage.integer("training_rows") - rows);
    pool(*this, rows);
    AnomalyScale(scores, weights, earlier_stages_).save(stage);
}

std::vector<double> AnomalyScale::masses() const {
    std::vector<double> result(cumulative_.size());
    std::adjacent_difference(cumulative_.begin(), cumulative_.end(), result.begin());
    return result;
}

AnomalyScale AnomalyScale::shifted(std::span<const double> changes) const {
    std::vector<double> scores = scores_;
    for (std::size_t i = 0; i < scores.size(); ++i) scores[i] += changes[i % changes.size()];
    return {scores, masses(), earlier_stages_};
}

AnomalyScale AnomalyScale::rounded() const {
    AnomalyScale scale;
    scale.earlier_stages_ = earlier_stages_;
    const Index size = std::ssize(scores_);
    for (Index first = size % fewest_rows; first < size; first += fewest_rows) {
        const Index last = first + fewest_rows - 1;
        const double score = roundest_between(scores_[last], scores_[first]);
        Index reached = first;
        while (reached < last && scores_[reached + 1] >= score) ++reached;
        scale.scores_.push_back(score);
        scale.cumulative_.push_back(last + 1 == size ? 1 : cumulative_[reached]);
    }
    return scale;
}

std::vector<double> AnomalyScale::operator()(std::span<const double> scores) const {
    std::vector<double> anomalies(scores.size());
    parallel_ranges(std::ssize(scores), 1024, [&](Index first, Index count) {
        for (Index i = first; i < first + count; ++i) {
            const double score = std::fmax(scores[i], lowest_score);
            const Index better = count_above(scores_, score + score_tolerance * std::abs(score));
            anomalies[i] = better == 0 ? 0 : cumulative_[better - 1];
        }
    });
    return anomalies;
}

std::vector<Rows> latest_elbos(const Annotations& rows, Index count) {
    std::vector<Rows> found;
    for (std::string name = "elbo"; std::ssize(found) < count && rows.find(name);
         name.insert(0, "previous_"))
        found.push_back(rows.find(name));
    return found;
}

}  // namespace latent::chain
