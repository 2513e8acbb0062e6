#include <cmath>

#include "preprocess/collinear_columns.hpp"
#include "preprocess/scaling.hpp"
#include "support.hpp"

namespace latent::test {

TEST_CASE("a summary over many blocks matches two plain passes, at a large offset") {
    auto values = clustered(40'000, 1, 2, 3);
    double mean = 0;
    double variance = 0;
    for (const double value : values.values()) mean += value / 40'000;
    for (const double value : values.values()) variance += (value - mean) * (value - mean) / 40'000;
    for (double& value : values.values()) value += 1e9;
    const auto column = summarise(table_from(values)).columns[0];
    CHECK(std::abs(column.mean - 1e9 - mean) < 1e-6);
    CHECK(column.deviation == doctest::Approx(std::sqrt(variance)).epsilon(1e-7));
    CHECK(column.maximum == std::ranges::max(values.values()));
}

TEST_CASE("a summary of a table that is mostly zero counts the zeros, but not the missing values") {
    Matrix<double> values(100, 40);
    for (Index i = 0; i < 100; ++i) values(i, 0) = 1e9 + static_cast<double>(i % 2);
    values(0, 1) = -4.5;
    values(1, 1) = NAN;
    const auto columns = summarise(table_from(values), MissingPolicy::allow).columns;
    CHECK(columns[0].minimum == 1e9);
    CHECK(columns[0].deviation == doctest::Approx(0.5));
    CHECK(columns[0].whole);
    CHECK(columns[1].values == 99);
    CHECK(columns[1].maximum == 0);
    CHECK(columns[1].mean == doctest::Approx(-4.5 / 99));
    CHECK(columns[1].deviation == doctest::Approx(4.5 * std::sqrt(98) / 99));
    CHECK_FALSE(columns[1].whole);
    CHECK(columns[2].constant());
}

TEST_CASE("a rounding step is found in rounded values, and not in continuous or two-valued ones") {
    auto values = normal_matrix<double>(300, 3, 1);
    for (Index i = 0; i < 300; ++i) {
        values(i, 0) = i == 5 ? 0.1234 : std::round(10 * values(i, 0)) / 10;  // one imputed value
        values(i, 2) = values(i, 2) > 0 ? 12001 : 0;
    }
    const auto columns = summarise(table_from(values)).columns;
    CHECK(columns[0].step == doctest::Approx(0.1));
    CHECK(columns[1].step == 0);
    CHECK(columns[2].step == 0);
}

TEST_CASE("missing values and infinities are named by row and column") {
    auto values = normal_matrix<double>(20'000, 2, 1);
    values(19'000, 1) = NAN;
    CHECK(fails_with("row 19001, column 2 is a missing value",
                     [&] { summarise(table_from(values)); }));
    values(3, 0) = -HUGE_VAL;
    CHECK(fails_with("row 4, column 1 is infinite", [&] { summarise(table_from(values)); }));
}

TEST_CASE("constant, duplicate and collinear columns are found, and can be restored") {
    auto values = normal_matrix<double>(5000, 6, 1);
    for (Index i = 0; i < 5000; ++i) {
        values(i, 2) = 7;
        values(i, 3) = values(i, 0);
        values(i, 4) = 32 + 1.8 * values(i, 0) - values(i, 1);
        values(i, 5) = values(i, 1) + (i == 4321 ? 0.01 : 0);  // a copy, but for one row
    }
    for (const Type type : {Type::float64, Type::float32}) {
        const Table table = table_from(values, type);
        const Summary summary = summarise(table);
        CHECK(find_collinear_columns(*table.values, summary, false).free_columns() ==
              std::vector<Index>{0, 1, 4, 5});
        Record saved;
        find_collinear_columns(*table.values, summary, true).save(saved);
        const auto collinear = CollinearColumns::load(saved, 6);
        REQUIRE(collinear.free_columns() == std::vector<Index>{0, 1, 5});
        std::vector<double> row(6);
        collinear.complete(std::vector{10.0, 3.0, 4.0}, row);
        CHECK(distance(Array::of(row), Array::of(std::vector{10, 3, 7, 10, 47, 4})) < 1e-5);
    }
}

TEST_CASE("distant groups do not make columns look collinear") {
    const Table table = table_from(clustered(300, 3, 2, 1e8));
    CHECK(find_collinear_columns(*table.values, summarise(table), true).derived.empty());
}

TEST_CASE("scaling matches a plain reference, and an outlier does not set the scale") {
    auto values = normal_matrix<double>(1000, 21, 1);
    for (double& value : values.values()) value = 1e9 + 3 * value;
    values(7, 20) = 1e15;
    const Table table = table_from(values);
    const Scaling scaling = standardising(*table.values, summarise(table), false);
    CHECK(scaling.scale[0] == doctest::Approx(3).epsilon(0.1));
    CHECK(scaling.scale[20] < 7);
    on_each_instruction_set([&] {
        Matrix<float> scaled(10, 21);
        Matrix<double> expected(10, 21);
        scaling.apply(table.values->all(), 2, scaled);
        for (Index i = 0; i < 10; ++i) {
            for (Index j = 0; j < 21; ++j)
                expected(i, j) =
                    (std::min(values(i + 2, j), scaling.upper[j]) - scaling.centre[j]) /
                    scaling.scale[j];
        }
        CHECK(distance(scaled, expected) < 1e-5);
    });
}

}  // namespace latent::test
