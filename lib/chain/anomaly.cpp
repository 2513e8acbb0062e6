#include "chain/anomaly.hpp"

#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>

#include "chain/stages/stage.hpp"
#include "math/stats/disclosure.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::chain {
namespace {

/// Stands for −∞ and NaN.
constexpr double lowest_score = -1e300;
/// The distribution is thinned to steps of this mass, or of this fraction of the remaining tail if
/// that is less, since thresholds are set in the tail.
constexpr double largest_step = 1e-3;
constexpr double steps_in_tail = 200;
/// Relative. Rounding must not make a training row score worse than itself.
constexpr double score_tolerance = 1e-11;
/// The tail is fitted to so many of the worst rows, or to the worse half if that is fewer.
constexpr double most_tail_rows = 10;
/// Only a damaged file has more.
constexpr Index most_earlier_stages = 1000;

/// The probability that a score lies further than `distance` beyond the last, if it lies beyond.
/// The unit is the mean excess of `rows` rows. An exponential tail whose rate is estimated from
/// those predicts a Lomax distribution. A small logarithmic tail is mixed in to keep the remotest
/// rows from rounding to the same anomaly.
double survival(double distance, double rows) {
    constexpr double mixing_weight = 1e-3;
    return std::lerp(std::pow(1 + distance / rows, -rows), 1 / (1 + std::log1p(distance)),
                     mixing_weight);
}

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
    double total = 0;
    for (std::size_t i = 0; i < scores.size(); ++i) {
        if (!(weights[i] > 0 && scores[i] > lowest_score)) continue;
        ranked.emplace_back(scores[i], weights[i]);
        total += weights[i];
    }
    rows_ = std::ssize(ranked);
    std::ranges::sort(ranked, std::greater(), &std::pair<double, double>::first);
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
    if (scale.earlier_stages_ < 0 || scale.earlier_stages_ > most_earlier_stages)
        throw Error("earlier_stages is out of range");
    if (stage.values.contains("anomaly/rows")) scale.rows_ = stage.integer("anomaly/rows");
    const auto& shares = scale.cumulative_;
    if (scale.rows_ < 0 || !std::ranges::is_sorted(scale.scores_, std::greater()) ||
        !std::ranges::is_sorted(shares) ||
        (!shares.empty() && (shares.front() < 0 || shares.back() != 1)))
        throw Error("the anomaly scale is not a distribution");
    return scale;
}

void AnomalyScale::save(Record& stage) const {
    stage.put("anomaly", {{{"earlier_stages", earlier_stages_}, {"rows", rows_}},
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
    AnomalyScale pooled(scores, weights, earlier_stages_);
    pooled.rows_ = std::max(pooled.rows_, before->rows_ + rows_);
    pooled.save(stage);
}

std::vector<double> AnomalyScale::masses() const {
    std::vector<double> result(cumulative_.size());
    std::adjacent_difference(cumulative_.begin(), cumulative_.end(), result.begin());
    return result;
}

double AnomalyScale::mean_excess(double rows) const {
    constexpr double least = 1e-9;  // if the worst rows are tied
    if (scores_.size() < 2) return 1;
    const double threshold_share = 1 - (rows - 0.5) / static_cast<double>(rows_);
    Index threshold = std::ssize(scores_) - 2;
    while (threshold > 0 && cumulative_[threshold] > threshold_share) --threshold;
    double excess = 0;
    for (Index i = threshold + 1; i < std::ssize(scores_); ++i)
        excess += (cumulative_[i] - cumulative_[i - 1]) * (scores_[threshold] - scores_[i]);
    return std::fmax(excess / (1 - cumulative_[threshold]), least);
}

AnomalyScale AnomalyScale::shifted(std::span<const double> changes) const {
    std::vector<double> scores = scores_;
    for (std::size_t i = 0; i < scores.size(); ++i) scores[i] += changes[i % changes.size()];
    AnomalyScale scale(scores, masses(), earlier_stages_);
    scale.rows_ = rows_;
    return scale;
}

AnomalyScale AnomalyScale::rounded() const {
    AnomalyScale scale;
    scale.rows_ = rows_;
    scale.earlier_stages_ = earlier_stages_;
    const Index size = std::ssize(scores_);
    if (size > 0 && size < fewest_rows) {
        scale.scores_ = {roundest_between(scores_.back() - 1, scores_.front() + 1)};
        scale.cumulative_ = {1};
    }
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
    const bool continuous = rows_ > 0 && !scores_.empty();
    const auto n = static_cast<double>(rows_);
    const double tail_rows = std::min(most_tail_rows, std::ceil(n / 2));
    const double unit = continuous ? mean_excess(tail_rows) : 0;
    const auto position = [&](Index i) { return cumulative_[i] * n / (n + 1); };
    const auto anomaly = [&](double score) -> double {
        const Index better = count_above(scores_, score + score_tolerance * std::abs(score));
        if (!continuous) return better == 0 ? 0 : cumulative_[better - 1];
        if (score == lowest_score) return 1;
        if (better == 0)
            return position(0) * survival(std::fdim(score, scores_.front()) / unit, tail_rows);
        const double below = scores_[better - 1] - score;
        if (better == std::ssize(scores_)) return 1 - survival(below / unit, tail_rows) / (n + 1);
        return std::lerp(position(better - 1), position(better),
                         std::min(below / (scores_[better - 1] - scores_[better]), 1.0));
    };
    std::vector<double> anomalies(scores.size());
    parallel_ranges(std::ssize(scores), 1024, [&](Index first, Index count) {
        for (Index i = first; i < first + count; ++i)
            anomalies[i] = anomaly(std::fmax(scores[i], lowest_score));
    });
    return anomalies;
}

std::vector<Rows> latest_elbos(const Annotations& rows, std::span<const Record> stages) {
    std::vector<Rows> found;
    std::string plain = "elbo";
    std::string adjusted = "adjusted_elbo";
    for (const Record& stage : std::views::reverse(stages)) {
        const bool is_adjusted = has_adjusted_elbo(stage);
        const Rows values = rows.find(is_adjusted ? adjusted : plain);
        if (!values) break;
        found.push_back(values);
        plain.insert(0, "previous_");
        if (is_adjusted) adjusted.insert(0, "previous_");
    }
    return found;
}

}  // namespace latent::chain
