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

TEST_CASE("merging pieces and smoothing find clusters of very unequal size") {
    const TwoBlobs blobs;
    const neighbors::KnnGraph graph(blobs.points, 10);
    for (const double growth : {-1.0, 0.0, 1.0})
        CHECK(merge(graph, blobs.quarters(), 2, growth) == blobs.truth);
    CHECK(merge(graph, blobs.quarters(), 1, 0) == neighbors::Partition(330));
    auto spotted = blobs.truth;
    for (Index i = 0; i < 330; i += 11) spotted[i] = 1 - spotted[i];
    label_propagation(graph, spotted);
    CHECK(spotted == blobs.truth);
}

TEST_CASE("a small cluster leaks less than half of a large one, and far less than none") {
    const TwoBlobs blobs;
    const neighbors::KnnGraph graph(blobs.points, 10);
    auto halves = blobs.quarters();
    for (Index& group : halves) group %= 2;
    CHECK(normalised_cut(graph, blobs.truth, 2) < normalised_cut(graph, halves, 2) / 2);
    CHECK(normalised_cut(graph, halves, 2) <
          normalised_cut(graph, neighbors::Partition(330), 2) / 2);
}

TEST_CASE("smoothing empties no group") {
    neighbors::Partition partition(330);
    partition[5] = partition[6] = 1;
    label_propagation(neighbors::KnnGraph(TwoBlobs().points, 10), partition);
    CHECK(neighbors::group_sizes(partition) == std::vector<Index>{329, 1});
}

}  // namespace latent::test
