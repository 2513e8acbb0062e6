#include "neighbors/umap.hpp"

#include "math/random.hpp"
#include "neighbors/knn.hpp"
#include "support.hpp"

namespace latent::test {

TEST_CASE("rows outside UMAP's sample are placed in their own clusters") {
    constexpr Index clusters = 4;
    Matrix<float> points(1500, 6);
    Random(0, "points").fill_normal(points.values());
    for (Index i = 0; i < points.rows(); ++i) points(i, i % clusters) += 15;
    Progress silent;
    const Matrix<float> places =
        neighbors::umap(rows_of(Array::of(points.view())), {.sample_rows = 200}, silent);
    const auto nearest = neighbors::exact_knn(places, 1);
    Index at_own_place = 0;
    for (Index i = 0; i < places.rows(); ++i) {
        REQUIRE(nearest(i, 0).point % clusters == i % clusters);
        at_own_place += nearest(i, 0).squared_distance > 0;
    }
    CHECK(at_own_place > 1400);
}

}  // namespace latent::test
