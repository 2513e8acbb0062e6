#include "neighbors/partition.hpp"

#include <set>

#include "math/eigen.hpp"
#include "neighbors/agglomeration.hpp"
#include "neighbors/genie.hpp"
#include "neighbors/louvain.hpp"
#include "support.hpp"
#include "table/views.hpp"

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

/// Genie as its paper states it, from all pairs of points.
neighbors::Partition plain_genie(const Matrix<float>& points, Index clusters, double max_gini) {
    auto partition = first_indices(points.rows());
    for (Index left = points.rows(); left > clusters; --left) {
        const auto sizes = neighbors::cluster_sizes(partition);
        Index differences = 0;
        for (const Index a : sizes) {
            for (const Index b : sizes) differences += std::max<Index>(a - b, 0);
        }
        const bool unequal =
            static_cast<double>(differences) / static_cast<double>((left - 1) * points.rows()) >
            max_gini;
        std::tuple<float, Index, Index> nearest{HUGE_VALF, 0, 0};
        for (Index i = 0; i < points.rows(); ++i) {
            if (unequal && sizes[partition[i]] > sizes.back()) continue;
            for (Index j = 0; j < points.rows(); ++j) {
                const float square =
                    (as_eigen(points.row(i)) - as_eigen(points.row(j))).squaredNorm();
                if (partition[i] != partition[j])
                    nearest = std::min(nearest, {square, partition[i], partition[j]});
            }
        }
        std::ranges::replace(partition, std::get<1>(nearest), std::get<2>(nearest));
        neighbors::renumber_by_size(partition);
    }
    return partition;
}

bool same_clusters(const neighbors::Partition& a, const neighbors::Partition& b) {
    std::set<std::pair<Index, Index>> pairs;
    for (std::size_t i = 0; i < a.size(); ++i) pairs.emplace(a[i], b[i]);
    return std::ssize(pairs) == neighbors::cluster_count(a) &&
           std::ssize(pairs) == neighbors::cluster_count(b);
}

}  // namespace

TEST_CASE("agglomeration finds clusters of very unequal size") {
    const TwoBlobs blobs;
    const auto graph = neighbors::knn_graph(blobs.points, 10);
    const auto quotient = contracted(graph, blobs.quarters());
    for (const double exponent : {0.0, 0.5})
        CHECK(take(agglomerate(quotient, 2, exponent), blobs.quarters()) == blobs.truth);
    CHECK(agglomerate(quotient, 1, 0) == neighbors::Partition(8));
}

TEST_CASE("the normalised cut of a path of four nodes is that of its definition") {
    const neighbors::Graph path{{{{1, 2}}, {{0, 2}, {2, 1}}, {{1, 1}, {3, 3}}, {{2, 3}}}};
    const double pseudo_count = 12.0 / 4 / 2;
    CHECK(normalised_cut(contracted(path, {0, 0, 1, 1}), 4) ==
          doctest::Approx(
              ((1 + pseudo_count) / (5 + pseudo_count) + (1 + pseudo_count) / (7 + pseudo_count)) /
              2));
}

TEST_CASE(
    "Louvain's clusters go from the graph's components to single nodes as the resolution rises") {
    const TwoBlobs blobs;
    const auto graph = neighbors::knn_graph(blobs.points, 10);
    Random random(0, "test");
    const auto at = [&](double resolution) {
        return louvain(graph, first_indices(330), resolution, random);
    };
    CHECK(at(0.001) == blobs.truth);
    CHECK(neighbors::cluster_count(at(1)) > 4);
    CHECK(neighbors::cluster_count(at(1)) < neighbors::cluster_count(at(4)));
    CHECK(neighbors::cluster_count(at(1e4)) == 330);
}

TEST_CASE("Genie on the kNN graph agrees with its definition on all pairs") {
    for (Index seed = 0; seed < 5; ++seed) {
        auto points = normal_matrix<float>(50, 2, seed);
        for (Index i = 0; i < 20; ++i) points(i, 0) += 30;  // the graph has two components
        const auto tree = spanning_tree(neighbors::knn_graph(points, 15), points);
        for (const double max_gini : {0.2, 1.0}) {
            const auto found = neighbors::genie(tree, std::array<Index, 2>{7, 3}, max_gini);
            CHECK(same_clusters(found[0], plain_genie(points, 7, max_gini)));
            CHECK(same_clusters(found[1], plain_genie(points, 3, max_gini)));
        }
    }
}

}  // namespace latent::test
