#include "preprocess/encoding/encoding.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {
namespace {

/// A rating, an amount that is often 0, and a plain column.
Encoding mixed_encoding() {
    return {{{{1, 2, 5}, false}, {{0}, true, {Transform::Kind::log}}, {}}};
}

Matrix<double> three_columns(std::initializer_list<double> values) {
    Matrix<double> rows(std::ssize(values) / 3, 3);
    std::ranges::copy(values, &rows(0, 0));
    return rows;
}

}  // namespace

TEST_CASE("an encoded row has its Gaussian values first, and then its levels") {
    const auto encoding = Encoding::load(through_file([] {
                                             Record record;
                                             mixed_encoding().save(record);
                                             return record;
                                         }()),
                                         3);
    CHECK(encoding.levels() == std::vector<Index>{3, 2});
    const auto rows = three_columns({5, 100, -7, 4, 0, 8, NAN, NAN, 9});
    std::vector<double> log_jacobians(3);
    const auto encoded = encoding.encode(Array::of(rows.view()), log_jacobians).to_matrix();
    CHECK(std::ranges::equal(encoded.row(0), std::array{std::log(100), -7.0, 2.0, 1.0}));
    // 4 is nearest to 5, and a spike has no Gaussian value.
    CHECK(std::ranges::equal(encoded.row(1).subspan(1), std::array{8, 2, 0}));
    for (const double value : {encoded(1, 0), encoded(2, 0), encoded(2, 2), encoded(2, 3)})
        CHECK(std::isnan(value));
    CHECK(log_jacobians == std::vector{-std::log(100), 0.0, 0.0});
}

TEST_CASE("decoding undoes encoding") {
    const auto rows = three_columns({5, 100, -7, 1, 0, 8, 2, 0.125, 0});
    const Encoding encoding = mixed_encoding();
    CHECK(distance(encoding.decode(encoding.encode(Array::of(rows.view())).to_matrix()), rows) <
          1e-12);
}

}  // namespace latent::test
