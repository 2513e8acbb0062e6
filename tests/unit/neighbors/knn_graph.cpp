#include "neighbors/knn_graph.hpp"

#include <cmath>

#include "neighbors/knn.hpp"
#include "neighbors/umap.hpp"
#include "support.hpp"

namespace latent::test {

TEST_CASE("the kNN search finds the same neighbours as sorting") {
    on_each_instruction_set([] {
        for (const Index rows : {2, 9, 101}) {
            auto points = normal_matrix<float>(rows, 5, rows);
            for (float& value : points.values()) value += 1000;
            const auto found = neighbors::exact_knn(points, std::min<Index>(7, rows - 1));
            for (Index i = 0; i < rows; ++i) {
                std::vector<std::pair<double, Index>> all;
                for (Index other = 0; other < rows; ++other) {
                    auto& square = all.emplace_back(0, other).first;
                    for (Index j = 0; j < 5; ++j)
                        square += std::pow(points(i, j) - points(other, j), 2);
                }
                std::ranges::sort(all);
                for (Index n = 0; n < found.columns(); ++n) {
                    CHECK(found(i, n).point == all[n + 1].second);
                    CHECK(found(i, n).squared_distance == doctest::Approx(all[n + 1].first));
                }
            }
        }
    });
}

TEST_CASE("every edge is listed once at each end with one weight, also among equal points") {
    auto points = normal_matrix<float>(80, 3, 0);
    fill(points.view().row_range(0, 20), 1);
    const neighbors::KnnGraph graph(points, 6);
    for (Index i = 0; i < graph.size(); ++i) {
        CHECK(graph.edges(i).size() >= 6);
        CHECK(graph.edges(i)[0].weight == doctest::Approx(1));
        for (const auto& edge : graph.edges(i)) {
            CHECK(edge.to != i);
            CHECK(std::ranges::count_if(graph.edges(edge.to), [&](auto back) {
                      return back.to == i && back.weight == edge.weight;
                  }) == 1);
        }
    }
}

TEST_CASE("UMAP separates two concentric rings") {
    Matrix<float> points = normal_matrix<float>(600, 8, 0);
    for (Index i = 0; i < 600; ++i) {
        const float factor = (i % 2 == 0 ? 20.F : 40.F) / std::hypot(points(i, 0), points(i, 1));
        points(i, 0) *= factor;
        points(i, 1) *= factor;
    }
    const auto found =
        neighbors::exact_knn(umap_embedding(neighbors::KnnGraph(points, 15), points, 0), 10);
    Index from_other_ring = 0;
    for (Index i = 0; i < 600; ++i)
        from_other_ring +=
            std::ranges::count_if(found.row(i), [&](auto each) { return each.point % 2 != i % 2; });
    CHECK(from_other_ring < 30);
}

}  // namespace latent::test
