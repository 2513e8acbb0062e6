#pragma once

#include <vector>

#include "math/matrix.hpp"
#include "math/random.hpp"

namespace latent::gmm {

/// k-means on N points that are stored as columns [D×N].
class KMeans {
public:
    explicit KMeans(MatrixView<const double> points);

    /// Centres on different points, chosen with equal chances.
    void seed_uniformly(Index count, Random& random);
    /// Greedy k-means++: each centre is the best of a few points that are drawn in proportion to
    /// their squared distance from the centres so far.
    void seed_apart(Index count, Random& random);
    /// Lloyd's iterations, until hardly any point moves.
    void refine(Index most_iterations);

    const Matrix<double>& centres() const { return centres_; }
    std::vector<double> sizes() const;
    /// The mean squared difference of the points from their centres, in each dimension.
    std::vector<double> pooled_variances() const;

private:
    std::vector<double> distances_to(Index point) const;
    void place(Index centre, Index point, const std::vector<double>& distances);
    /// Gives each point to its nearest centre, and says how many moved.
    Index assign();

    MatrixView<const double> points_;
    Matrix<double> centres_;
    std::vector<Index> owner_;
    std::vector<double> distance_;  // squared, to the owner
};

}  // namespace latent::gmm
