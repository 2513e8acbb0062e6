#include "table/cache.hpp"

#include "base/memory_budget.hpp"
#include "support.hpp"
#include "table/views.hpp"

namespace latent::test {

TEST_CASE("rows are cached while half the budget allows, and give it back") {
    const Rows source = transformed(rows_of(Array::of(first_indices(1000))), Type::int64, 1,
                                    [](const Array& block, Index /*first*/) { return block; });
    const double budget = memory_budget();
    set_memory_budget(20'000);
    Rows first = cache_rows(source);
    const Rows second = cache_rows(source);
    CHECK(first->is_resident());
    CHECK_FALSE(second->is_resident());
    CHECK(distance(first->all(), second->all()) == 0);
    first = nullptr;
    CHECK(cache_rows(source)->is_resident());
    set_memory_budget(budget);
}

}  // namespace latent::test
