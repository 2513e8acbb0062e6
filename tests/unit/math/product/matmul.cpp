#include "math/product/matmul.hpp"

#include <bit>
#include <utility>

#include "support.hpp"

namespace latent::test {
namespace {

/// A factor as the kernel sees it: in bfloat16, rounded to nearest with ties to even.
double rounded(float value, Precision precision) {
    if (precision == Precision::float32 || !has_bfloat16()) return value;
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return std::bit_cast<float>((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000);
}

Matrix<double> plain_product(Factor left, Factor right, Precision precision) {
    const auto at = [&](const Factor& factor, Index i, Index j) {
        return rounded(factor.transposed ? factor.stored(j, i) : factor.stored(i, j), precision);
    };
    Matrix<double> product(left.rows(), right.columns());
    for (Index i = 0; i < left.rows(); ++i) {
        for (Index j = 0; j < right.columns(); ++j) {
            for (Index k = 0; k < left.columns(); ++k)
                product(i, j) += at(left, i, k) * at(right, k, j);
        }
    }
    return product;
}

/// Calls `check(m, k, n, precision)` on shapes that cross every edge of a tile, panel and block.
void for_each_product(Callback<void(Index, Index, Index, Precision)> check) {
    const std::vector<Shape> shapes{{1, 1, 1},     {6, 32, 64},  {7, 33, 65}, {13, 3, 200},
                                    {5, 1101, 19}, {390, 17, 5}, {20, 70, 90}};
    on_each_instruction_set([&] {
        for (const int threads : {1, 2, 4}) {
            for (const Shape& shape : shapes) {
                const auto described = describe(shape);
                CAPTURE(described);
                with_threads(threads, [&] {
                    for (const auto precision : {Precision::float32, Precision::bfloat16})
                        check(shape[0], shape[1], shape[2], precision);
                });
            }
        }
    });
}

}  // namespace

TEST_CASE("products with bias and ReLU match a plain reference") {
    for_each_product([](Index m, Index k, Index n, Precision precision) {
        const auto left = normal_matrix<float>(m, k, 1);
        const auto right = normal_matrix<float>(k, n, 2);
        const auto bias = normal_matrix<float>(1, n, 3);
        auto expected = plain_product(left.view(), right.view(), precision);
        for (Index i = 0; i < m * n; ++i)
            expected.values()[i] = std::max(0.0, expected.values()[i] + bias(0, i % n));
        Matrix<float> product(m, n, 99);
        multiply(left, right.view(), product, precision, {.bias = bias.values(), .relu = true});
        CHECK(distance(product, expected) < 3e-4);
    });
}

TEST_CASE("products with a transposed factor and a ReLU mask match a plain reference") {
    for_each_product([](Index m, Index k, Index n, Precision precision) {
        const auto left = normal_matrix<float>(m, k, 1);
        const auto right = normal_matrix<float>(n, k, 2);
        const auto gate = normal_matrix<float>(m, n, 3);
        auto expected = plain_product(left.view(), transposed(right.view()), precision);
        for (Index i = 0; i < m * n; ++i) expected.values()[i] *= gate.values()[i] > 0 ? 1 : 0;
        Matrix<float> product(m, n, 99);
        multiply(left, transposed(right.view()), product, precision, {.relu_mask = gate});
        CHECK(distance(product, expected) < 3e-4);
    });
}

TEST_CASE("sums of outer products reach the consumer once, and match a plain reference") {
    for_each_product([](Index m, Index k, Index n, Precision precision) {
        const auto left = normal_matrix<float>(k, m, 1);
        const auto right = normal_matrix<float>(k, n, 2);
        Matrix<float> product(m, n);
        const auto add = [&](MatrixView<const float> tile, Index row, Index column) {
            for (Index i = 0; i < tile.rows; ++i) {
                for (Index j = 0; j < tile.columns; ++j) product(row + i, column + j) += tile(i, j);
            }
        };
        const auto touched = std::as_const(product).view();
        sum_outer_products(left, right, precision, {{touched, touched, touched}, add});
        CHECK(distance(product, plain_product(transposed(left.view()), right.view(), precision)) <
              3e-4);
    });
}

TEST_CASE("the outer products of a long batch, made in stripes, cover every column once") {
    const auto left = normal_matrix<float>(2100, 3, 1);
    const auto right = normal_matrix<float>(2100, 150, 2);
    Matrix<float> product(3, 150);
    const auto add = [&](const MatrixView<const float>& tile, Index row, Index column) {
        for (Index i = 0; i < tile.rows; ++i) {
            for (Index j = 0; j < tile.columns; ++j) product(row + i, column + j) += tile(i, j);
        }
    };
    const auto touched = std::as_const(product).view();
    sum_outer_products(left, right, Precision::float32, {{touched, touched}, add});
    CHECK(distance(product, plain_product(transposed(left.view()), right.view(),
                                          Precision::float32)) < 1e-2);
}

TEST_CASE("a row has the same bits alone as in a batch") {
    const auto rows = normal_matrix<float>(100, 784, 1);
    const auto weights = normal_matrix<float>(784, 50, 2);
    Matrix<float> all(100, 50);
    Matrix<float> one(1, 50);
    multiply(rows, weights.view(), all, Precision::float32);
    multiply(rows.view().row_range(37, 1), weights.view(), one, Precision::float32);
    CHECK(std::ranges::equal(one.row(0), all.row(37)));
}

}  // namespace latent::test
