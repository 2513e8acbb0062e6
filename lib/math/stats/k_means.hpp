#pragma once

#include <vector>

#include "math/matrix.hpp"
#include "math/random.hpp"

namespace latent::gmm {

/// k-means on N weighted points that are stored as columns [D×N]. There may be fewer different
/// points than centres; some centres then own none.
class KMeans {
public:
    KMeans(MatrixView<const double> points, std::span<const double> weights, Index centres);

    /// Puts the first centres at the means of the points that are pinned to them (−1: to none).
    void seed_at(std::span<const Index> partial_labels, Index count);
    /// The remaining centres go on different points, chosen by weight.
    void seed_uniformly(Random& random);
    /// Greedy k-means++: each is the best of a few points that are drawn in proportion to their
    /// squared distance from the centres so far.
    void seed_apart(Random& random);
    /// Lloyd's iterations, until hardly any point moves.
    void refine(Index most_iterations);

    const std::vector<Index>& owners() const { return owner_; }

private:
    void centre_on(Index point);
    /// From every point to the next centre.
    std::vector<double> distances() const;
    void place(const std::vector<double>& from_centre);
    void move_centres(std::span<const Index> owners);
    /// Gives each point to its nearest centre, and says how many moved.
    Index assign();

    MatrixView<const double> points_;
    std::span<const double> weights_;
    Matrix<double> centres_;
    Index placed_ = 0;
    std::vector<Index> owner_;
    std::vector<double> distance_;  // squared, to the owner
};

}  // namespace latent::gmm
