#include "metrics/disentanglement.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "math/eigen.hpp"
#include "math/random.hpp"
#include "parallel/parallel_for.hpp"
#include "table/annotations.hpp"

namespace latent::metrics {
namespace {

constexpr Index bin_count = 20;
constexpr Index max_discrete_levels = 100;  // a factor with more numbers is continuous
constexpr Index max_text_levels = 1000;     // each is a target of the boosted trees

using Column = Eigen::ArrayXd;

std::vector<Index> binned(const Column& values) {
    const double least = values.minCoeff();
    const double range = values.maxCoeff() - least;
    std::vector<Index> bins(values.size());
    if (range > 0)
        as_eigen(bins) = ((values - least) / range * bin_count).cast<Index>().min(bin_count - 1);
    return bins;
}

double entropy_of(const std::vector<Index>& levels) {
    std::vector<double> counts(std::ranges::max(levels) + 1);
    for (const Index level : levels) ++counts[level];
    const auto rows = static_cast<double>(levels.size());
    double entropy = 0;
    for (const double count : counts)
        entropy += count > 0 ? count / rows * std::log(rows / count) : 0;
    return entropy;
}

Eigen::ArrayXd column_variances(const Matrix<double>& matrix) {
    const Eigen::RowVectorXd means = as_eigen(matrix).colwise().mean();
    return (as_eigen(matrix).rowwise() - means).cwiseAbs2().colwise().mean();
}

double nearest_mean_accuracy(const Column& code, const TrueFactor& factor) {
    std::vector<double> sizes(factor.count);
    std::vector<double> means(factor.count);
    for (const Index level : factor.levels) ++sizes[level];
    for (Index i = 0; i < code.size(); ++i)
        means[factor.levels[i]] += code[i] / sizes[factor.levels[i]];
    double correct = 0;
    for (Index i = 0; i < code.size(); ++i) {
        const auto nearest = std::ranges::min_element(
            means, {}, [&](double mean) { return std::abs(mean - code[i]); });
        if (nearest - means.begin() == factor.levels[i]) correct += 1 / sizes[factor.levels[i]];
    }
    return correct / static_cast<double>(factor.count);
}

/// The best score of a column less the second best; a missing second one counts as `least`.
double top_two_gap(const Matrix<double>& codes, double least,
                   Callback<double(const Column&)> score) {
    std::vector<double> scores(std::max<Index>(codes.columns(), 2), least);
    parallel_for(codes.columns(), [&](Index j) { scores[j] = score(as_eigen(codes).col(j)); });
    std::ranges::sort(scores, std::greater());
    return scores[0] - scores[1];
}

}  // namespace

TrueFactor::TrueFactor(const RowSource& values) {
    std::map<std::string, Index> known;
    for (const auto& name : as_names(values)) {
        if (name.empty()) throw Error("row {} has no value", levels.size() + 1);
        levels.push_back(known.emplace(name, known.size()).first->second);
    }
    count = std::ssize(known);
    if (count < 2) throw Error("it is the same in all rows");
    if (values.type() != Type::text) numbers = values.all().to_vector<double>();
    if (!std::isfinite(std::reduce(numbers.begin(), numbers.end())))
        throw Error("it has a value that is infinite");
    if (count > max_text_levels && numbers.empty())
        throw Error("it has more than the limit of 1,000 different texts");
    if (count <= max_discrete_levels || numbers.empty()) return;
    levels = binned(as_eigen(numbers));
    count = bin_count;
}

double information_gap(const Matrix<double>& codes, const TrueFactor& factor) {
    const double entropy = entropy_of(factor.levels);
    return top_two_gap(codes, 0, [&](const Column& code) {
        auto bins = binned(code);
        const double own = entropy_of(bins);
        for (std::size_t i = 0; i < bins.size(); ++i) bins[i] += bin_count * factor.levels[i];
        return (own + entropy - entropy_of(bins)) / entropy;
    });
}

double predictability_gap(const Matrix<double>& codes, const TrueFactor& factor) {
    const double chance = factor.numbers.empty() ? 1 / static_cast<double>(factor.count) : 0;
    return top_two_gap(codes, chance, [&](const Column& code) {
        if (code.minCoeff() == code.maxCoeff()) return chance;
        if (factor.numbers.empty()) return nearest_mean_accuracy(code, factor);
        const Column x = code - code.mean();
        const Column y = as_eigen(factor.numbers).array() - as_eigen(factor.numbers).mean();
        return std::pow((x * y).sum(), 2) / x.square().sum() / y.square().sum();
    });
}

double factor_vae_score(const Matrix<double>& codes, std::span<const TrueFactor> factors,
                        Index seed) {
    constexpr double min_deviation = 0.05;  // below it, a code has collapsed
    const Eigen::ArrayXd variances = column_variances(codes);
    const auto active = (variances >= min_deviation * min_deviation).eval();
    if (!active.any()) return 0;
    std::vector<std::vector<std::vector<Index>>> members;  // by factor and level
    for (const TrueFactor& factor : factors) {
        members.emplace_back(factor.count);
        for (Index i = 0; i < codes.rows(); ++i) members.back()[factor.levels[i]].push_back(i);
    }

    constexpr Index rows_per_vote = 64;
    constexpr Index training_votes = 10'000;
    constexpr Index test_votes = 5'000;
    // The code of least variance, and the factor.
    std::vector<std::pair<Index, Index>> votes(training_votes + test_votes);
    parallel_for(std::ssize(votes), [&](Index vote) {
        Random random(seed, "vote", 0, vote);
        const Index f = random.below(std::ssize(factors));
        const auto& same_level = members[f][factors[f].levels[random.below(codes.rows())]];
        std::vector<Index> rows(rows_per_vote);
        for (Index& row : rows) row = same_level[random.below(std::ssize(same_level))];
        const Eigen::ArrayXd ratios = column_variances(take(codes, rows)) / variances;
        votes[vote].second = f;
        active.select(ratios, HUGE_VAL).minCoeff(&votes[vote].first);
    });
    Matrix<Index> tally(codes.columns(), std::ssize(factors));
    for (const auto& [code, f] : std::span(votes).first(training_votes)) ++tally(code, f);
    double correct = 0;
    for (const auto& [code, f] : std::span(votes).last(test_votes))
        correct += std::ranges::max_element(tally.row(code)) - tally.row(code).begin() == f;
    return correct / test_votes;
}

}  // namespace latent::metrics
