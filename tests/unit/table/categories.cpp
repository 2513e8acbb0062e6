#include "table/categories.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {

TEST_CASE("a level is found however a program spells it, and a new one is counted") {
    const Strings values{"2", "TRUE", "02", "", "2.50", "west", "west"};
    LevelCounts unknown;
    const auto codes = level_codes(*rows_of(Array::of(values)), {"2.0", "2.5", "True"}, unknown);
    auto found = codes->all().to_vector<double>();
    std::ranges::replace_if(
        found, [](double code) { return std::isnan(code); }, -1);
    CHECK(found == std::vector<double>{0, 2, -1, -1, 1, -1, -1});
    CHECK(unknown == LevelCounts{{"02", 1}, {"west", 2}});
}

TEST_CASE("codes are rounded and clamped, and indicators give the level of the largest") {
    Schema schema{{"size", "site=a", "site=b", "x=1"}};
    schema.types.resize(4, ColumnType::continuous);
    schema.types[0] = ColumnType::categorical;
    schema.levels = {{"size", {"S", "M", "L"}}, {"site", {"a", "b"}}};
    Record record;
    schema.save(record);
    const Schema loaded = Schema::load(record);
    CHECK(feature_names(loaded) == Strings{"size", "site", "x=1"});
    CHECK(numeric_columns(loaded) == std::vector<Index>{3});

    const std::vector<double> values{-3, 0.1, 0.7, 9, 0.6, 0.4, -1, 9, 7, 0, 1, 9, NAN, 1, 0, 9};
    const MatrixView<const double> rows{values.data(), 4, 4};
    const auto features = features_of(loaded);
    CHECK(level_names(rows, features[0]) == Strings{"S", "M", "L", ""});
    CHECK(level_names(rows, features[1]) == Strings{"b", "a", "b", "a"});
}

}  // namespace latent::test
