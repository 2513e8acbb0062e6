#pragma once

#include <vector>

#include "math/matrix.hpp"
#include "math/random.hpp"

namespace latent {

/// k-means on N weighted points that are stored as columns [D×N]. There may be fewer distinct
/// points than centres; some clusters are then empty.
class KMeans {
public:
    KMeans(MatrixView<const double> points, std::span<const double> weights, Index centres);

    /// Puts the first `count` centres at the means of the points with their label (−1: unlabelled).
    void seed_from_labels(std::span<const Index> partial_labels, Index count);
    /// Puts the remaining centres on distinct points, drawn by weight.
    void seed_uniformly(Random& random);
    /// Greedy k-means++ (Arthur and Vassilvitskii 2007): each remaining centre is the best of a few
    /// points, drawn in proportion to their squared distance from the centres so far.
    void seed_plus_plus(Random& random);
    /// Lloyd's iterations, up to 10, until at most 1% of the points change cluster.
    void refine();

    const std::vector<Index>& assignments() const { return cluster_; }
    const Matrix<double>& centres() const { return centres_; }
    /// The weighted sum of the squared distances to the centres.
    double inertia() const;

private:
    void propose_centre(Index point);
    /// Squared, from every point to the proposed centre.
    std::vector<double> distances() const;
    void commit_centre(const std::vector<double>& from_centre);
    void move_centres(std::span<const Index> clusters);
    /// Assigns each point to its nearest centre, and returns how many changed.
    Index assign();

    MatrixView<const double> points_;
    std::span<const double> weights_;
    Matrix<double> centres_;
    Index placed_ = 0;
    std::vector<Index> cluster_;
    std::vector<double> distance_;  // squared, to the assigned centre
};

/// The best of up to ten runs from k-means++, as many as a fixed budget allows.
KMeans best_k_means(MatrixView<const double> points, std::span<const double> weights, Index centres,
                    Random& random);

}  // namespace latent
