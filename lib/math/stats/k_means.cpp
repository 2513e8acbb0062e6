#include "math/stats/k_means.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "math/stats/distances.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::gmm {
namespace {

constexpr double unreached = std::numeric_limits<double>::infinity();
constexpr Index run_length = 256;  // points that stay in the cache while all centres pass by

}  // namespace

KMeans::KMeans(MatrixView<const double> points, std::span<const double> weights, Index centres)
    : points_(points),
      weights_(weights),
      centres_(centres, points.rows),
      owner_(points.columns),
      distance_(points.columns, unreached) {}

void KMeans::centre_on(Index point) {
    for (Index d = 0; d < points_.rows; ++d) centres_(placed_, d) = points_(d, point);
}

std::vector<double> KMeans::distances() const {
    std::vector<double> result(points_.columns);
    parallel_ranges(points_.columns, run_length, [&](Index first, Index count) {
        squared_distances(points_.column_range(first, count), centres_.row(placed_),
                          std::span(result).subspan(first, count));
    });
    return result;
}

void KMeans::place(const std::vector<double>& from_centre) {
    for (Index i = 0; i < points_.columns; ++i) {
        owner_[i] = from_centre[i] < distance_[i] ? placed_ : owner_[i];
        distance_[i] = std::min(distance_[i], from_centre[i]);
    }
    ++placed_;
}

void KMeans::seed_at(std::span<const Index> partial_labels, Index count) {
    move_centres(partial_labels);
    while (placed_ < count) place(distances());
}

void KMeans::seed_uniformly(Random& random) {
    std::vector<double> chances(points_.columns);
    while (placed_ < centres_.rows()) {
        for (Index i = 0; i < points_.columns; ++i) chances[i] = distance_[i] > 0 ? weights_[i] : 0;
        centre_on(random.weighted(chances));
        place(distances());
    }
}

void KMeans::seed_apart(Random& random) {
    if (placed_ == 0) {
        centre_on(random.weighted(weights_));
        place(distances());
    }
    const auto trials = 2 + static_cast<Index>(std::log(centres_.rows()));
    std::vector<double> chances(points_.columns);
    while (placed_ < centres_.rows()) {
        std::ranges::transform(distance_, weights_, chances.begin(), std::multiplies());
        double least_cost = 0;
        Index best = 0;
        std::vector<double> best_distances;
        for (Index trial = 0; trial < trials; ++trial) {
            const Index point = random.weighted(chances);
            centre_on(point);
            auto found = distances();
            double cost = 0;
            for (Index i = 0; i < points_.columns; ++i)
                cost += weights_[i] * std::min(found[i], distance_[i]);
            if (trial > 0 && cost >= least_cost) continue;
            least_cost = cost;
            best = point;
            best_distances = std::move(found);
        }
        centre_on(best);
        place(best_distances);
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

void KMeans::move_centres(std::span<const Index> owners) {
    Matrix<double> sums(centres_.rows(), points_.rows);
    std::vector<double> masses(centres_.rows());
    for (Index i = 0; i < std::ssize(owners); ++i) {
        if (owners[i] < 0) continue;
        masses[owners[i]] += weights_[i];
        for (Index d = 0; d < points_.rows; ++d) sums(owners[i], d) += weights_[i] * points_(d, i);
    }
    for (Index k = 0; k < centres_.rows(); ++k) {
        for (Index d = 0; masses[k] > 0 && d < points_.rows; ++d)
            centres_(k, d) = sums(k, d) / masses[k];
    }
}

void KMeans::refine(Index most_iterations) {
    for (Index iteration = 0; iteration < most_iterations; ++iteration) {
        move_centres(owner_);
        if (assign() <= points_.columns / 100) return;
    }
}

}  // namespace latent::gmm
