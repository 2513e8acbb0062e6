#include "support.hpp"
#include "table/annotations.hpp"
#include "table/fingerprints.hpp"
#include "table/views.hpp"

namespace latent::test {

TEST_CASE("columns are matched by name, or by position if one side has no names") {
    Table table = table_from(normal_matrix<double>(2, 3, 0));
    table.schema.columns = {"a", "b", "c"};
    const auto values = table.values->all().to_matrix();
    const auto matched = match_columns(table, {{"c", "a"}}).values->all().to_matrix();
    CHECK(matched(1, 0) == values(1, 2));
    CHECK(matched(1, 1) == values(1, 0));
    CHECK(match_columns(table, {unnamed_columns(3)}).values == table.values);
    CHECK(fails_with("has no numeric column \"d\"", [&] {
        match_columns(table, {{"a", "b", "d"}});
    }));
    CHECK(fails_with("3 numeric columns where 2",
                     [&] { match_columns(table, {unnamed_columns(2)}); }));
}

TEST_CASE("repeated and empty names of columns are made unique") {
    const Schema schema = unique_columns({"a", "", "a", "a.1", "V2"});
    CHECK(schema.columns == Strings{"a", "V2", "a.1", "a.1.1", "V2.1"});
    CHECK(schema.repeats == Strings{"a.1", "a.1.1", "V2.1"});
}

TEST_CASE("fingerprints are the same in one pass as block by block") {
    const Rows rows = table_from(normal_matrix<double>(50, 3, 0)).values;
    const Fingerprinter fingerprinter(*rows);
    CHECK(fingerprints_of(rows)->block(20, 30).to_vector<Index>() ==
          fingerprinter(rows->block(20, 30)).to_vector<Index>());
}

TEST_CASE("stacked rows take a type that holds them all") {
    const Rows bytes = rows_of(Array::of(std::vector<std::uint8_t>{1, 255}));
    const Rows large = rows_of(Array::of(std::vector<std::int32_t>{16'777'217}));
    const Rows floats = rows_of(Array::of(std::vector{0.5F}));
    CHECK(stacked({bytes, bytes})->type() == Type::uint8);
    CHECK(stacked({bytes, floats})->type() == Type::float32);
    CHECK(stacked({bytes, large, floats})->block(1, 3).to_vector<double>() ==
          std::vector{255.0, 16'777'217.0, 0.5});
}

TEST_CASE("transposing reverses all dimensions") {
    const Array turned = transposed(Array::of(first_indices(24)).reshaped({2, 3, 4}));
    CHECK(turned.shape() == Shape{4, 3, 2});
    CHECK(turned.as<Index>()[(3 * 3 + 1) * 2 + 1] == (1 * 3 + 1) * 4 + 3);
}

TEST_CASE("an annotation that is replaced is kept under another name") {
    Annotations rows;
    for (const int value : {1, 2, 3}) rows.add("cluster", rows_of(Array::of(std::vector{value})));
    CHECK(rows.names() == Strings{"previous_previous_cluster", "previous_cluster", "cluster"});
    CHECK(rows.find("previous_cluster")->all().as<int>()[0] == 2);
}

TEST_CASE("a size that cannot fit is refused before any memory is taken") {
    CHECK(fails_with("too large", [] { Array(Type::float64, {Index{1} << 40, Index{1} << 40}); }));
    CHECK(fails_with("GB of memory", [] { Array(Type::float64, {Index{1} << 50}); }));
}

}  // namespace latent::test
