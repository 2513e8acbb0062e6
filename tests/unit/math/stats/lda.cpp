#include "math/stats/lda.hpp"

#include <array>
#include <cmath>

#include "math/linear_algebra.hpp"
#include "support.hpp"

namespace latent::test {

TEST_CASE("LDA whitens within the classes, and separates two of them in its first output") {
    // Both classes have the same correlated residuals, with mean zero.
    const auto residuals = product(normal_matrix<double>(10, 3, 0), normal_matrix<double>(3, 3, 1));
    const std::array mean{2.0, -1.0, 0.5};
    Matrix<float> rows(40, 3);
    std::vector<Index> labels;
    for (Index i = 0; i < 40; ++i) {
        labels.push_back(i / 20);
        for (Index j = 0; j < 3; ++j)
            rows(i, j) = static_cast<float>((i < 20 ? 1 : -1) * mean[j] +
                                            (i % 20 < 10 ? 1 : -1) * residuals(i % 10, j));
    }
    const auto map = copy_of<double>(shrinkage_lda(rows, labels, 2, 1e-12).view());
    const auto scatter = cross_product(product(residuals, map));
    const auto mapped_mean = product({mean.data(), 1, 3}, map);
    for (Index j = 0; j < 3; ++j) {
        for (Index k = 0; k < 3; ++k)
            CHECK(4 * scatter(j, k) / 38 == doctest::Approx(j == k).epsilon(1e-4));
        CHECK((std::abs(mapped_mean(0, j)) > 1e-4) == (j == 0));
    }
}

}  // namespace latent::test
