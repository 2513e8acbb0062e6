#include "neighbors/knn_graph.hpp"

#include <cmath>

#include "neighbors/knn_forest.hpp"
#include "neighbors/smoothing.hpp"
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
    const auto graph = neighbors::knn_graph(points, 6);
    for (Index i = 0; i < graph.size(); ++i) {
        CHECK(graph.edges[i].size() >= 6);
        CHECK(graph.edges[i][0].weight == doctest::Approx(1));
        for (const auto& edge : graph.edges[i]) {
            CHECK(edge.to != i);
            CHECK(std::ranges::count_if(graph.edges[edge.to], [&](auto back) {
                      return back.to == i && back.weight == edge.weight;
                  }) == 1);
        }
    }
}

TEST_CASE("the forest finds nearly all of the nearest neighbours, each once") {
    const auto points = normal_matrix<float>(13'000, 6, 0);
    const auto found = neighbors::approximate_knn(points, 5);
    const auto exact = neighbors::exact_knn(points, 5);
    Index hits = 0;
    for (Index i = 0; i < points.rows(); ++i) {
        for (const auto& each : exact.row(i))
            hits += std::ranges::count(found.row(i), each.point, &neighbors::Neighbour::point) == 1;
    }
    CHECK(hits > 0.99 * 5 * 13'000);
}

TEST_CASE("smoothing replaces a point by the mean of itself and its neighbours") {
    on_each_instruction_set([] {
        auto points = normal_matrix<float>(40, 19, 0);
        const auto graph = neighbors::knn_graph(points, 3);
        auto expected = points;
        for (int round = 0; round < 2; ++round) {
            const auto before = expected;
            for (Index i = 0; i < 40; ++i) {
                for (Index j = 0; j < 19; ++j) {
                    for (const auto& edge : graph.edges[i]) expected(i, j) += before(edge.to, j);
                    expected(i, j) /= static_cast<float>(graph.edges[i].size() + 1);
                }
            }
        }
        smooth(graph, 2, points);
        CHECK(distance(Array::of(points.view()), Array::of(expected.view())) < 1e-5);
    });
}

}  // namespace latent::test
