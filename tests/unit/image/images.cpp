#include "image/augmentation.hpp"

#include <cmath>

#include "image/hog.hpp"
#include "image/shape_detection.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

/// Rows of 16 x 16 values, from `value(row, y, x)`.
template <class Value>
Table pictures(Index rows, const Value& value) {
    Matrix<double> values(rows, 256);
    for (Index n = 0; n < rows; ++n) {
        for (int y = 0; y < 16; ++y) {
            for (int x = 0; x < 16; ++x)
                values(n, 16 * y + x) = value(static_cast<double>(n), y, x);
        }
    }
    return table_from(values);
}

}  // namespace

TEST_CASE("shape detection tells square images from noise and from smooth signals") {
    const auto spot = [](double n, int y, int x) {
        return std::exp(-std::hypot(y - 8 - 5 * std::sin(n), x - 8 - 5 * std::cos(3 * n)));
    };
    const auto wave = [](double n, int y, int x) { return std::sin(n + (16 * y + x) / 30.0); };
    CHECK(detect_image_shape(pictures(50, spot)) == Shape{16, 16, 1});
    CHECK(detect_image_shape(pictures(50, wave)).empty());
    CHECK(detect_image_shape(table_from(normal_matrix<double>(50, 256, 0))).empty());
}

TEST_CASE("the HOG features of a ramp have one orientation, whatever its contrast") {
    const Table ramps =
        pictures(2, [](double n, int /*y*/, int x) { return 5 * n + (1 + 9 * n) * x; });
    Matrix<float> hog(2, hog_size({16, 16, 1}));
    hog_features(ramps.values->all(), {16, 16, 1}, hog);
    double total = 0;
    for (Index j = 0; j < hog.columns(); ++j) {
        CHECK((hog(0, j) > 0) == (j % 8 == 0));
        CHECK(hog(1, j) == doctest::Approx(hog(0, j)));
        total += hog(0, j) * hog(0, j);
    }
    CHECK(total == doctest::Approx(1));
}

TEST_CASE("augmentation is affine, small, and different for each variant") {
    const Table ramp = pictures(1, [](double /*n*/, int /*y*/, int x) { return x; });
    const auto variants = random_affine(ramp.values, {16, 16, 1}, 20, 0)->all().to_matrix();
    for (Index v = 1; v < 20; ++v) {
        const auto at = [&](Index y, Index x) { return variants(v, 16 * y + x); };
        CHECK(at(5, 5) + at(9, 11) == doctest::Approx(2 * at(7, 8)));
        CHECK(std::abs(at(7, 8) - 8) < 1.2);
        CHECK(at(7, 8) != variants(v - 1, 16 * 7 + 8));
    }
}

}  // namespace latent::test
