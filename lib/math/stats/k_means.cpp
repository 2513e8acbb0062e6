#include "math/stats/k_means.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "math/stats/distances.hpp"
#include "parallel/parallel_for.hpp"

namespace latent {

constexpr Index points_per_chunk = 256;  // stay in the cache while all centres are compared

KMeans::KMeans(MatrixView<const double> points, std::span<const double> weights, Index centres)
    : points_(points),
      weights_(weights),
      centres_(centres, points.rows),
      cluster_(points.columns),
      distance_(points.columns, HUGE_VAL) {}

void KMeans::propose_centre(Index point) {
    for (Index d = 0; d < points_.rows; ++d) centres_(placed_, d) = points_(d, point);
}

std::vector<double> KMeans::distances() const {
    std::vector<double> result(points_.columns);
    parallel_ranges(points_.columns, points_per_chunk, [&](Index first, Index count) {
        squared_distances(points_.column_range(first, count), centres_.row(placed_),
                          std::span(result).subspan(first, count));
    });
    return result;
}

void KMeans::commit_centre(const std::vector<double>& from_centre) {
    for (Index i = 0; i < points_.columns; ++i) {
        cluster_[i] = from_centre[i] < distance_[i] ? placed_ : cluster_[i];
        distance_[i] = std::min(distance_[i], from_centre[i]);
    }
    ++placed_;
}

void KMeans::seed_from_labels(std::span<const Index> partial_labels, Index count) {
    move_centres(partial_labels);
    while (placed_ < count) commit_centre(distances());
}

void KMeans::seed_uniformly(Random& random) {
    std::vector<double> probabilities(points_.columns);
    while (placed_ < centres_.rows()) {
        for (Index i = 0; i < points_.columns; ++i)
            probabilities[i] = distance_[i] > 0 ? weights_[i] : 0;
        propose_centre(random.weighted(probabilities));
        commit_centre(distances());
    }
}

void KMeans::seed_plus_plus(Random& random) {
    if (placed_ == 0) {
        propose_centre(random.weighted(weights_));
        commit_centre(distances());
    }
    const auto trials = 2 + static_cast<Index>(std::log(centres_.rows()));
    std::vector<double> probabilities(points_.columns);
    while (placed_ < centres_.rows()) {
        std::ranges::transform(distance_, weights_, probabilities.begin(), std::multiplies());
        double best_cost = 0;
        Index best = 0;
        std::vector<double> best_distances;
        for (Index trial = 0; trial < trials; ++trial) {
            const Index point = random.weighted(probabilities);
            propose_centre(point);
            auto found = distances();
            double cost = 0;
            for (Index i = 0; i < points_.columns; ++i)
                cost += weights_[i] * std::min(found[i], distance_[i]);
            if (trial > 0 && cost >= best_cost) continue;
            best_cost = cost;
            best = point;
            best_distances = std::move(found);
        }
        propose_centre(best);
        commit_centre(best_distances);
    }
}

Index KMeans::assign() {
    const auto before = cluster_;
    std::ranges::fill(distance_, HUGE_VAL);
    parallel_for(divide_up(points_.columns, points_per_chunk), [&](Index chunk) {
        const Index first = chunk * points_per_chunk;
        const Index count = std::min(points_per_chunk, points_.columns - first);
        std::array<double, points_per_chunk> distances{};
        for (Index k = 0; k < centres_.rows(); ++k) {
            squared_distances(points_.column_range(first, count), centres_.row(k), distances);
            for (Index i = 0; i < count; ++i) {
                cluster_[first + i] = distances[i] < distance_[first + i] ? k : cluster_[first + i];
                distance_[first + i] = std::min(distances[i], distance_[first + i]);
            }
        }
    });
    Index moved = 0;
    for (Index i = 0; i < points_.columns; ++i) moved += cluster_[i] == before[i] ? 0 : 1;
    return moved;
}

void KMeans::move_centres(std::span<const Index> clusters) {
    Matrix<double> sums(centres_.rows(), points_.rows);
    std::vector<double> masses(centres_.rows());
    for (Index i = 0; i < std::ssize(clusters); ++i) {
        if (clusters[i] >= 0) masses[clusters[i]] += weights_[i];
    }
    constexpr Index dimensions = 8;  // whose rows of points stay in the cache
    for (Index first = 0; first < points_.rows; first += dimensions) {
        const Index end = std::min(first + dimensions, points_.rows);
        for (Index i = 0; i < std::ssize(clusters); ++i) {
            for (Index d = first; clusters[i] >= 0 && d < end; ++d)
                sums(clusters[i], d) += weights_[i] * points_(d, i);
        }
    }
    for (Index k = 0; k < centres_.rows(); ++k) {
        for (Index d = 0; masses[k] > 0 && d < points_.rows; ++d)
            centres_(k, d) = sums(k, d) / masses[k];
    }
}

double KMeans::inertia() const {
    return std::inner_product(distance_.begin(), distance_.end(), weights_.begin(), 0.0);
}

void KMeans::refine() {
    constexpr Index max_iterations = 10;
    for (Index iteration = 0; iteration < max_iterations; ++iteration) {
        move_centres(cluster_);
        if (assign() <= points_.columns / 100) return;
    }
}

KMeans best_k_means(MatrixView<const double> points, std::span<const double> weights, Index centres,
                    Random& random) {
    constexpr Index max_runs = 10;
    constexpr Index distances = 400'000;  // in one iteration of all runs together
    const auto run = [&] {
        KMeans k_means(points, weights, centres);
        k_means.seed_plus_plus(random);
        k_means.refine();
        return k_means;
    };
    KMeans best = run();
    for (Index left = std::min(distances / (points.columns * centres), max_runs); left > 1;
         --left) {
        if (KMeans other = run(); other.inertia() < best.inertia()) best = std::move(other);
    }
    return best;
}

}  // namespace latent
