#include "gmm/search/split_birth.hpp"

#include "gmm/search/group.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/k_means.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

class Growth {
public:
    Growth(const Sample& sample, const Mixture& mixture, Index count, Random& random)
        : sample_(sample), parent_(mixture), random_(random), looseness_(mixture.components()) {
        auto order = first_indices(mixture.components());
        order.resize(order.size() + count);
        result_ = mixture.select(order);

        const Scores scores = sample.score(mixture);
        owners_.assign(scores.clusters.begin(), scores.clusters.end());
        members_ = by_owner(first_indices(sample.size()), owners_, mixture.components());
        worst_ = first_indices(sample.size());
        const Index few = divide_up(sample.size(), 20);
        std::ranges::nth_element(worst_, worst_.begin() + few - 1, {},
                                 [&](Index i) { return std::pair(scores.gaussian_part[i], i); });
        worst_.resize(few);
        std::ranges::sort(worst_);

        const auto pooled = mixture.pooled();
        for (Index d = 0; d < width(); ++d)
            scales_.push_back(1 /
                              std::sqrt(pooled[mixture.has_matrices() ? d * (width() + 1) : d]));
        for (Index k = 0; k < mixture.components(); ++k) {
            double error = 0;
            for (const Index i : members_[k])
                error += sample.weights[i] * distance(i, mixture.means.row(k));
            looseness_[k] = members_[k].size() < 4 ? 0 : error;
        }
    }

    Mixture run() {
        for (Index k = parent_.components(); k < result_.components(); ++k) {
            if (random_.uniform() < 0.35 || !split(k)) give_birth(k);
        }
        result_.normalise();
        return result_;
    }

private:
    Index width() const { return parent_.dimensions(); }

    double distance(Index point, std::span<const double> to) const {
        double total = 0;
        for (Index d = 0; d < width(); ++d)
            total += std::pow((sample_.points(point, d) - to[d]) * scales_[d], 2);
        return total;
    }

    /// Component `k` becomes that of `members`, which have belonged to `owner`.
    void fit(Index k, std::span<const Index> members, Index owner) {
        const Group group(sample_, members);
        result_.weights[k] = group.mass / sample_.problem.data.total();
        std::ranges::copy(group.mean, result_.means.row(k).begin());
        std::ranges::copy(group.covariance(parent_.has_matrices(), parent_.covariances.row(owner)),
                          result_.covariances.row(k).begin());
    }

    /// One that holds two clusters has the greatest error in all, or for each row, unless the
    /// others differ much; so some are chosen by chance.
    Index choose_owner() {
        const Index way = random_.below(3);
        if (way == 0) return random_.weighted(looseness_);
        return std::ranges::max(first_indices(parent_.components()), {}, [&](Index k) {
            return way == 1 ? looseness_[k] : looseness_[k] / parent_.weights[k];
        });
    }

    /// By 2-means, in a metric that is chosen at random.
    bool split(Index k) {
        const Index owner = choose_owner();
        if (std::exchange(looseness_[owner], 0) == 0) return false;
        const Index way = random_.below(4);
        Metric metric{scales_, way == 0};
        if (way == 1) {
            const Index column = random_.below(width());
            for (Index d = 0; d < width(); ++d) metric.scales[d] *= d == column ? 1 : 1e-3;
        }
        const Group group(sample_, members_[owner]);
        const Matrix<double> points = group.in(metric, 2);
        KMeans halves(points, group.weights, 2);
        halves.seed_apart(random_);
        halves.refine(10);
        auto parts = by_owner(members_[owner], halves.owners(), 2);
        if (parts[0].empty() || parts[1].empty()) return false;
        const auto pinned = [&](const auto& part) {
            return std::ranges::count(take(sample_.partial_labels, part), owner);
        };
        if (pinned(parts[1]) > pinned(parts[0])) std::swap(parts[0], parts[1]);
        fit(owner, parts[0], owner);
        fit(k, parts[1], owner);
        return true;
    }

    /// From the neighbours of one row: anything from a handful to a component's worth.
    void give_birth(Index k) {
        const Index centre = random_.uniform() < 0.5 ? worst_[random_.below(std::ssize(worst_))]
                                                     : random_.weighted(sample_.weights);
        const auto most =
            static_cast<double>(sample_.size()) / static_cast<double>(result_.components());
        const double least =
            std::min(most, parent_.has_matrices() ? 2 * static_cast<double>(width()) + 8 : 10);
        const auto count =
            std::max<Index>(1, std::lround(least * std::pow(most / least, random_.uniform())));
        std::vector<std::pair<double, Index>> ranked(sample_.size());
        for (Index i = 0; i < sample_.size(); ++i)
            ranked[i] = {distance(i, sample_.points.row(centre)), i};
        std::ranges::nth_element(ranked, ranked.begin() + count - 1);
        std::vector<Index> near(count);
        for (Index i = 0; i < count; ++i) near[i] = ranked[i].second;
        fit(k, near, std::max<Index>(owners_[centre], 0));
    }

    const Sample& sample_;
    const Mixture& parent_;
    Random& random_;
    Mixture result_;
    std::vector<Index> owners_;
    std::vector<std::vector<Index>> members_;
    std::vector<Index> worst_;
    std::vector<double> scales_;     // 1 over the pooled deviations
    std::vector<double> looseness_;  // the sum of squared distances, until a component is split
};

}  // namespace

Mixture grown(const Sample& sample, const Mixture& mixture, Index count, Random& random) {
    return Growth(sample, mixture, count, random).run();
}

}  // namespace latent::gmm
