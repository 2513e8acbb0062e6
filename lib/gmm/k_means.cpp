#include "gmm/k_means.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "base/threads.hpp"
#include "math/distances.hpp"

namespace latent::gmm {
namespace {

constexpr double unreached = std::numeric_limits<double>::infinity();
constexpr Index run_length = 256;  // points that stay in the cache while all centres pass by

}  // namespace

KMeans::KMeans(MatrixView<const double> points)
    : points_(points), owner_(points.columns), distance_(points.columns, unreached) {}

std::vector<double> KMeans::distances_to(Index point) const {
    std::vector<double> centre(points_.rows);
    for (Index d = 0; d < points_.rows; ++d) centre[d] = points_(d, point);
    std::vector<double> distances(points_.columns);
    parallel_ranges(points_.columns, run_length, [&](Index first, Index count) {
        squared_distances(points_.column_range(first, count), centre,
                          std::span(distances).subspan(first, count));
    });
    return distances;
}

void KMeans::place(Index centre, Index point, const std::vector<double>& distances) {
    for (Index d = 0; d < points_.rows; ++d) centres_(centre, d) = points_(d, point);
    for (Index i = 0; i < points_.columns; ++i) {
        if (distances[i] >= distance_[i]) continue;
        distance_[i] = distances[i];
        owner_[i] = centre;
    }
}

void KMeans::seed_uniformly(Index count, Random& random) {
    centres_ = {count, points_.rows};
    std::vector<double> unused(points_.columns);
    for (Index k = 0; k < count; ++k) {
        std::ranges::transform(distance_, unused.begin(),
                               [](double distance) { return distance > 0 ? 1 : 0; });
        const Index point = random.weighted(unused);
        place(k, point, distances_to(point));
    }
}

void KMeans::seed_apart(Index count, Random& random) {
    centres_ = {count, points_.rows};
    const Index first = random.below(points_.columns);
    place(0, first, distances_to(first));
    const auto trials = 2 + static_cast<Index>(std::log(count));
    for (Index k = 1; k < count; ++k) {
        double least_cost = unreached;
        Index best = 0;
        std::vector<double> best_distances;
        for (Index trial = 0; trial < trials; ++trial) {
            const Index point = random.weighted(distance_);
            auto distances = distances_to(point);
            double cost = 0;
            for (Index i = 0; i < points_.columns; ++i)
                cost += std::min(distances[i], distance_[i]);
            if (cost >= least_cost) continue;
            least_cost = cost;
            best = point;
            best_distances = std::move(distances);
        }
        place(k, best, best_distances);
    }
}

Index KMeans::assign() {
    const auto before = owner_;
    std::ranges::fill(distance_, unreached);
    parallel_for(divide_up(points_.columns, run_length), [&](Index run) {
        const Index first = run * run_length;
        const Index count = std::min(run_length, points_.columns - first);
        std::array<double, run_length> distances{};
        for (Index k = 0; k < centres_.rows(); ++k) {
            squared_distances(points_.column_range(first, count), centres_.row(k), distances);
            for (Index i = 0; i < count; ++i) {
                owner_[first + i] = distances[i] < distance_[first + i] ? k : owner_[first + i];
                distance_[first + i] = std::min(distances[i], distance_[first + i]);
            }
        }
    });
    Index moved = 0;
    for (Index i = 0; i < points_.columns; ++i) moved += owner_[i] == before[i] ? 0 : 1;
    return moved;
}

void KMeans::refine(Index most_iterations) {
    for (Index iteration = 0; iteration < most_iterations; ++iteration) {
        const auto counts = sizes();
        std::vector<double> sums(counts.size());
        for (Index d = 0; d < points_.rows; ++d) {
            std::ranges::fill(sums, 0);
            for (Index i = 0; i < points_.columns; ++i) sums[owner_[i]] += points_(d, i);
            for (Index k = 0; k < centres_.rows(); ++k) {
                if (counts[k] > 0) centres_(k, d) = sums[k] / counts[k];
            }
        }
        if (assign() <= points_.columns / 200) return;
    }
}

std::vector<double> KMeans::sizes() const {
    std::vector<double> counts(centres_.rows());
    for (const Index owner : owner_) ++counts[owner];
    return counts;
}

std::vector<double> KMeans::pooled_variances() const {
    std::vector<double> variances(points_.rows);
    for (Index d = 0; d < points_.rows; ++d) {
        for (Index i = 0; i < points_.columns; ++i) {
            const double difference = points_(d, i) - centres_(owner_[i], d);
            variances[d] += difference * difference / static_cast<double>(points_.columns);
        }
    }
    return variances;
}

}  // namespace latent::gmm
