#include "gmm/merge/clusters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gmm/merge/valleys.hpp"
#include "math/eigen.hpp"

namespace latent::gmm {
namespace {

// A valley below this separates. Two equal Gaussians three deviations apart have a height of 0.65,
// and a flat density has 1.
constexpr double separating_height = 0.7;
// So does a boundary with less than this share of the density at the lower of two clusters' peaks.
constexpr double separating_saddle = 0.2;
// A cluster below both of these is a few outliers.
constexpr double min_cluster_rows = 10;
constexpr double min_cluster_share = 0.02;

/// Agglomerative clustering of components. The height between two clusters is the geometric mean
/// over their pairs of components, weighted by overlap. So only their common boundary counts, and
/// the arcs of a ring form a chain, but one stray component does not bridge a long valley.
///
/// Sparse components can also lead down from one peak and up to another, with no valley between any
/// two of them. So the density on the boundary is compared with that at the lower peak as well.
class ComponentLinkage {
public:
    struct Link {
        Index first;
        Index second;
    };

    ComponentLinkage(Valleys valleys, Index classes)
        : classes_(classes),
          sizes_(std::move(valleys.sizes)),
          min_size_(
              std::min(min_cluster_rows,
                       min_cluster_share * std::accumulate(sizes_.begin(), sizes_.end(), 0.0))),
          overlaps_(std::move(valleys.overlaps)),
          weighted_logs_(overlaps_.rows(), overlaps_.rows()),
          weighted_densities_(overlaps_),
          peaks_(std::move(valleys.log_densities)),
          roots_(sizes_.size()) {
        std::iota(roots_.begin(), roots_.end(), 0);
        live_ = roots_;
        as_eigen(weighted_logs_) =
            as_eigen(overlaps_).array() * as_eigen(valleys.heights).array().log();
        for (const Index a : live_) {
            for (const Index b : live_) weighted_densities_(a, b) *= std::min(peaks_[a], peaks_[b]);
        }
    }

    Index clusters() const { return std::ssize(live_); }

    double log_height(Link link) const {
        const auto [a, b] = link;
        const double valley = weighted_logs_(b, a) / overlaps_(b, a);
        const double saddle =
            weighted_densities_(b, a) / overlaps_(b, a) - std::min(peaks_[a], peaks_[b]);
        return std::min(valley, saddle + std::log(separating_height / separating_saddle));
    }

    std::optional<Link> highest_valley() const {
        return best_link([&](Link link) { return log_height(link); });
    }

    /// A cluster of outliers and its nearest neighbour, if there is one.
    std::optional<Link> nearest_to_outliers() const {
        return best_link([&](Link link) {
            const bool outliers = is_outliers(link.first) || is_outliers(link.second);
            return outliers ? overlaps_(link.second, link.first) : -HUGE_VAL;
        });
    }

    void join(Link link) {
        std::erase(live_, link.second);
        std::ranges::replace(roots_, link.second, link.first);
        sizes_[link.first] += sizes_[link.second];
        peaks_[link.first] = std::max(peaks_[link.first], peaks_[link.second]);
        for (Matrix<double>* sums : {&overlaps_, &weighted_logs_, &weighted_densities_}) {
            for (const Index other : live_) {
                (*sums)(link.first, other) += (*sums)(link.second, other);
                (*sums)(other, link.first) = (*sums)(link.first, other);
            }
        }
    }

    std::vector<Index> labels() const {
        std::vector<Index> result = roots_;
        for (Index& root : result) root = std::ranges::lower_bound(live_, root) - live_.begin();
        return result;
    }

private:
    std::optional<Link> best_link(const auto& score_of) const {
        std::optional<Link> best;
        double best_score = -HUGE_VAL;
        for (Index j = classes_; j < clusters(); ++j) {
            for (Index i = 0; i < j; ++i) {
                const Link link{live_[i], live_[j]};
                if (const double score = score_of(link); score > best_score) {
                    best = link;
                    best_score = score;
                }
            }
        }
        return best;
    }

    bool is_outliers(Index root) const { return root >= classes_ && sizes_[root] < min_size_; }

    // A cluster is known by its first component, its root.
    Index classes_;
    std::vector<double> sizes_;
    double min_size_;
    Matrix<double> overlaps_;            // summed over the pairs of components of two clusters
    Matrix<double> weighted_logs_;       // the same, times their log heights
    Matrix<double> weighted_densities_;  // the same, times the lower of their log densities
    std::vector<double> peaks_;          // the highest log density in each cluster
    std::vector<Index> roots_;           // of each component's cluster
    std::vector<Index> live_;            // the roots, ascending
};

}  // namespace

std::vector<Index> cluster_components(const Subsample& sample, const Mixture& mixture,
                                      std::optional<Index> clusters) {
    if (mixture.components() == 1) return {0};
    ComponentLinkage linkage(measure_valleys(sample, mixture), sample.problem.classes);
    while (linkage.clusters() > clusters.value_or(1)) {
        const auto link = linkage.highest_valley();
        if (!link) break;
        const bool separated = linkage.log_height(*link) < std::log(separating_height);
        const auto outliers = separated ? linkage.nearest_to_outliers() : std::nullopt;
        if (separated && !outliers && !clusters) break;
        linkage.join(outliers.value_or(*link));
    }
    return linkage.labels();
}

}  // namespace latent::gmm
