#include "store/document.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {

TEST_CASE(
    "a column is found in /rows, the data or the embedding, and the label by any of its names") {
    store::Document document{.data = table_from(Matrix<double>(2, 3, 5)),
                             .embedding = table_from(Matrix<double>(2, 1, 7)).values};
    CHECK(!document.find_column("Class"));
    document.rows.add("label", rows_of(Array::of(Strings{"ash", "elm"})));
    CHECK(document.find_column("Class").value().name == "label");
    CHECK(as_names(*document.set_aside("Class")) == Strings{"ash", "elm"});
    CHECK(as_names(*document.find_column("V3").value().values) == Strings{"5", "5"});
    CHECK(as_names(*document.find_column("z1").value().values) == Strings{"7", "7"});
    CHECK(!document.find_column("z2"));
}

TEST_CASE("columns without any value are moved to /rows") {
    Matrix<double> values(2, 4, NAN);
    values(0, 1) = 3;
    values(1, 3) = 4;
    store::Document document{.data = Table{table_from(values).values, {{"a", "b", "c", "d"}}}};
    document.set_aside_empty_columns();
    CHECK(document.rows.names() == Strings{"a", "c"});
    CHECK(document.table().schema.columns == Strings{"b", "d"});
    CHECK(as_names(*document.table().column("d")) == Strings{"", "4"});
}

}  // namespace latent::test
