#include "neighbors/partition.hpp"

#include "support.hpp"

namespace latent::test {
namespace {

/// Blobs of 300 and 30 points, far apart.
struct TwoBlobs {
    TwoBlobs() {
        for (Index i = 300; i < 330; ++i) {
            points(i, 0) += 20;
            truth[i] = 1;
        }
    }

    /// Cuts both along the axes.
    neighbors::Partition quarters() const {
        neighbors::Partition pieces(330);
        for (Index i = 0; i < 330; ++i)
            pieces[i] = 4 * truth[i] + (points(i, 1) > 0 ? 2 : 0) + (points(i, 2) > 0 ? 1 : 0);
        return pieces;
    }

    Matrix<float> points = normal_matrix<float>(330, 3, 0);
    neighbors::Partition truth = neighbors::Partition(330);
};

}  // namespace

TEST_CASE("agglomeration and label propagation find clusters of very unequal size") {
    const TwoBlobs blobs;
    const neighbors::KnnGraph graph(blobs.points, 10);
    for (const double exponent : {-1.0, 0.0, 1.0})
        CHECK(agglomerate(graph, blobs.quarters(), 2, exponent) == blobs.truth);
    CHECK(agglomerate(graph, blobs.quarters(), 1, 0) == neighbors::Partition(330));
    auto noisy = blobs.truth;
    for (Index i = 0; i < 330; i += 11) noisy[i] = 1 - noisy[i];
    label_propagation(graph, noisy);
    CHECK(noisy == blobs.truth);
}

TEST_CASE(
    "the normalised cut prefers a small cluster to halving a large one, and that to no split") {
    const TwoBlobs blobs;
    const neighbors::KnnGraph graph(blobs.points, 10);
    auto halves = blobs.quarters();
    for (Index& group : halves) group %= 2;
    CHECK(normalised_cut(graph, blobs.truth, 2) < normalised_cut(graph, halves, 2) / 2);
    CHECK(normalised_cut(graph, halves, 2) <
          normalised_cut(graph, neighbors::Partition(330), 2) / 2);
}

TEST_CASE("label propagation empties no cluster") {
    neighbors::Partition partition(330);
    partition[5] = partition[6] = 1;
    label_propagation(neighbors::KnnGraph(TwoBlobs().points, 10), partition);
    CHECK(neighbors::cluster_sizes(partition) == std::vector<Index>{329, 1});
}

}  // namespace latent::test
