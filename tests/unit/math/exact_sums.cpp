#include "math/exact_sums.hpp"

#include "support.hpp"
#include "table/views.hpp"

namespace latent::test {

TEST_CASE("compensated sums do not depend on the order of their terms") {
    const auto terms = normal_matrix<double>(5000, 20, 0);
    auto order = first_indices(terms.rows());
    std::vector<ExactSums> sums(2, ExactSums(terms.columns()));
    for (ExactSums& each : sums) {
        for (const Index row : order) each.add(0, terms.row(row));
        Random(0, "order").shuffle(order);
    }
    for (Index j = 0; j < terms.columns(); ++j) CHECK(sums[0][j] == sums[1][j]);

    ExactSums cancelling(1);
    for (const double value : {1e20, 3.0, -1e20}) cancelling.add(0, value);
    CHECK(cancelling[0] == 3);
    cancelling.add(0, -HUGE_VAL);
    CHECK(cancelling[0] == -HUGE_VAL);
}

}  // namespace latent::test
