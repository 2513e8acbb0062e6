#include "gmm/search/merge.hpp"

#include <set>

#include "math/linear_algebra.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

using Pair = std::pair<Index, Index>;

/// Each component with the one that shares most of its rows, or failing that the nearest.
std::vector<Pair> neighbours(const Mixture& mixture, const Scores& scores, Index classes) {
    const Matrix<double> shared = cross_product(scores.probabilities);
    const auto closeness = [&](Index a, Index b) {
        double distance = 0;
        for (Index d = 0; d < mixture.dimensions(); ++d) {
            distance += std::pow(mixture.means(a, d) - mixture.means(b, d), 2) /
                        (mixture.variance(a, d) + mixture.variance(b, d));
        }
        return std::pair(shared(a, b) > 1e-3 ? shared(a, b) / std::sqrt(shared(b, b)) : 0,
                         -distance);
    };
    std::set<Pair> pairs;
    for (Index a = classes; a < mixture.components(); ++a) {
        Index best = a == 0 ? 1 : 0;
        auto closest = closeness(a, best);
        for (Index b = best + 1; b < mixture.components(); ++b) {
            if (const auto found = closeness(a, b); b != a && found > closest)
                std::tie(best, closest) = std::pair(b, found);
        }
        pairs.insert(std::minmax(a, best));
    }
    return {pairs.begin(), pairs.end()};
}

/// Component `a` takes in `b`: it gets the weight, the mean and, as far as the model allows, the
/// covariance of both.
void absorb(Mixture& mixture, Index a, const Mixture& source, Index b) {
    const Index width = mixture.dimensions();
    mixture.weights[a] += source.weights[b];
    const double part = source.weights[b] / mixture.weights[a];
    std::vector<double> gap(source.means.row(b).begin(), source.means.row(b).end());
    add_scaled(gap, -1, mixture.means.row(a));
    add_scaled(mixture.means.row(a), part, gap);
    for (double& value : mixture.covariances.row(a)) value *= 1 - part;
    add_scaled(mixture.covariances.row(a), part, source.covariances.row(b));

    const Form form = form_of(mixture.model);
    if (form.volume == Sharing::equal && form.shape != Sharing::variable) return;
    const double between = part * (1 - part);
    const double average = dot(gap, gap) / static_cast<double>(width);
    for (Index d = 0; d < width; ++d) {
        if (mixture.has_matrices()) {
            add_scaled(mixture.matrix(a).row(d), between * gap[d], gap);
        } else {
            mixture.variance(a, d) +=
                between * (form.shape == Sharing::identity ? average : gap[d] * gap[d]);
        }
    }
}

/// What the log-likelihood loses if a pair gives way to its union, and nothing else changes.
std::vector<double> losses_of(const Sample& sample, const Mixture& mixture, const Scores& scores,
                              std::span<const Pair> pairs) {
    std::vector<Index> firsts;
    for (const Pair& pair : pairs) firsts.push_back(pair.first);
    Mixture unions = mixture.select(firsts);
    unions.noise.reset();
    for (Index p = 0; p < unions.components(); ++p) absorb(unions, p, mixture, pairs[p].second);
    const Scores merged = sample.score(unions);

    std::vector<double> losses(pairs.size());
    for (Index i = 0; i < sample.size(); ++i) {
        const double ratio =
            std::exp(std::min(merged.log_likelihoods[i] - scores.log_likelihoods[i], 50.0));
        for (Index p = 0; p < unions.components(); ++p) {
            const double change = ratio * merged.probabilities(i, p) -
                                  scores.probabilities(i, pairs[p].first) -
                                  scores.probabilities(i, pairs[p].second);
            losses[p] -= sample.weights[i] * (std::abs(change) < 0.03
                                                  ? change - change * change / 2
                                                  : std::log(std::max(1 + change, 1e-6)));
        }
    }
    return losses;
}

}  // namespace

Mixture shrunk(const Sample& sample, Mixture mixture, Index count) {
    while (count > 0) {
        const Scores scores = sample.score(mixture);
        const auto pairs = neighbours(mixture, scores, sample.problem.classes);
        const auto losses = losses_of(sample, mixture, scores, pairs);
        auto order = first_indices(std::ssize(pairs));
        std::ranges::stable_sort(order, {}, [&](Index p) { return losses[p]; });
        std::set<Index> touched;
        std::vector<Index> gone;
        // A pair that ranks far down must not be merged only because the better ones overlap.
        for (Index rank = 0;
             rank < std::min(count + 1, std::ssize(order)) && std::ssize(gone) < count; ++rank) {
            const auto [a, b] = pairs[order[rank]];
            if (touched.contains(a) || touched.contains(b)) continue;
            touched.insert({a, b});
            absorb(mixture, a, mixture, b);
            gone.push_back(b);
        }
        mixture = without(mixture, gone);
        count -= std::ssize(gone);
    }
    return mixture;
}

Mixture without(const Mixture& mixture, std::span<const Index> unwanted) {
    auto kept = first_indices(mixture.components());
    for (const Index k : unwanted) std::erase(kept, k);
    Mixture rest = mixture.select(kept);
    rest.normalise();
    return rest;
}

}  // namespace latent::gmm
