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

TEST_CASE(
    "a sparse table is cached in the memory of its nonzeros, and gives any rows and columns") {
    Matrix<double> values(20'000, 100);
    for (Index i = 0; i < values.rows(); ++i) values(i, 7 * i % 100) = static_cast<double>(i % 5);
    const Rows dense = rows_of(Array::of(values.view()));
    const Rows sparse =
        lazy_rows(dense->type(), dense->shape(), std::bind_front(&RowSource::block, dense), true);
    const double budget = memory_budget();
    set_memory_budget(100'000);
    CHECK_FALSE(cache_rows(sparse)->is_resident());
    set_memory_budget(1'000'000);
    const Rows cached = cache_rows(sparse);
    set_memory_budget(budget);
    CHECK(cached->is_resident());
    CHECK(distance(cached->all(), dense->all()) == 0);
    const auto some = [](const Rows& table) {
        return gathered(*with_columns(table, {21, 7, 21, 93}), std::vector<Index>{19'999, 3, 1, 3});
    };
    CHECK(distance(some(cached), some(dense)) == 0);
}

}  // namespace latent::test
