#include "table/row_set.hpp"

#include "support.hpp"

namespace latent::test {

TEST_CASE("a set of rows lists its members from any position") {
    for (const Index count : {0, 1, 64, 65, 999, 1000}) {
        const auto members = Random(count, "members").subset(1000, count);
        const RowSet set(1000, members);
        CHECK(set.list() == members);
        const auto positions = Random(0, "positions").subset(count, 200);
        CHECK(set.at(positions) == take(members, positions));
    }
}

}  // namespace latent::test
