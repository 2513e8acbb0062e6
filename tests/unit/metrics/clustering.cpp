#include "metrics/clustering.hpp"

#include <cmath>

#include "metrics/matching.hpp"
#include "support.hpp"
#include "table/views.hpp"

namespace latent::test {

TEST_CASE("the Hungarian method equals an exhaustive search") {
    for (Index seed = 0; seed < 200; ++seed) {
        const Index rows = 1 + seed % 5;
        auto gains = normal_matrix<double>(rows, rows + seed % 3, seed);
        for (double& gain : gains.values()) gain = std::round(2 * gain);  // with ties
        const auto total = [&](const std::vector<Index>& columns) {
            double sum = 0;
            for (Index i = 0; i < rows; ++i) sum += gains(i, columns[i]);
            return sum;
        };
        auto order = first_indices(gains.columns());
        double best = total(order);
        while (std::next_permutation(order.begin(), order.end()))
            best = std::max(best, total(order));
        auto matched = metrics::best_matching(gains);
        CHECK(total(matched) == best);
        std::ranges::sort(matched);
        CHECK(std::ranges::adjacent_find(matched) == matched.end());
    }
}

TEST_CASE("scores of a small table match a calculation by hand") {
    const auto table = metrics::tabulate(Strings{"a", "a", "b", "b", "", "a"},
                                         Strings{"0", "0", "1", "2", "1", ""});
    CHECK(table.rows == 4);
    CHECK(cluster_accuracy(table) == 0.75);  // purity would be 1
    CHECK(normalised_mutual_information(table) == doctest::Approx(0.8));
    CHECK(adjusted_rand_index(table) == doctest::Approx(4.0 / 7));
}

}  // namespace latent::test
