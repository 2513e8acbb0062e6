#include "vae/train/shuffle_buffer.hpp"

#include <atomic>

#include "base/memory_budget.hpp"
#include "support.hpp"
#include "table/views.hpp"

namespace latent::test {
namespace {

/// Row i holds the number i, and is not in memory.
Rows numbered_rows(Index count, std::atomic<Index>& reads) {
    return transformed(rows_of(Array::of(first_indices(count))), Type::int64, 1,
                       [&reads](const Array& block, Index /*first*/) {
                           ++reads;
                           return block;
                       });
}

/// Checks that each batch brings its own rows.
std::vector<Index> epoch_order(vae::ShuffleBuffer& buffer, Index round) {
    buffer.shuffle(round);
    std::vector<Index> order;
    for (Index first = 0; first < buffer.size(); first += 100) {
        const auto rows = buffer.next_batch({first, std::min<Index>(100, buffer.size() - first)});
        CHECK(std::ranges::equal(gathered(buffer, rows).as<Index>(), rows));
        order.insert(order.end(), rows.begin(), rows.end());
    }
    return order;
}

constexpr vae::ShuffleSizes small_chunks{
    .whole_bytes = 1000, .chunk_bytes = 40 * Index{2048}, .strata = 64};

}  // namespace

TEST_CASE(
    "a shuffle buffer gives each member once, in an order that does not depend on the memory") {
    std::atomic<Index> reads = 0;
    const auto members = Random(0, "members").subset(20'000, 17'001);
    vae::ShuffleBuffer buffer(numbered_rows(20'000, reads), {20'000, members}, 0, small_chunks);
    auto order = epoch_order(buffer, 3);
    CHECK(reads < 1500);  // by runs, not by rows
    CHECK(order != epoch_order(buffer, 4));

    const double budget = memory_budget();
    set_memory_budget(1000);
    CHECK(order == epoch_order(buffer, 3));
    set_memory_budget(budget);

    buffer.shuffle(3);
    CHECK(buffer.next_batch({9999, 1})[0] == order[9999]);
    std::ranges::sort(order);
    CHECK(order == members);
}

TEST_CASE("a table that is sorted by class is mixed about as well in chunks as by a full shuffle") {
    std::atomic<Index> reads = 0;
    vae::ShuffleBuffer buffer(numbered_rows(100'000, reads), RowSet::all(100'000), 0, small_chunks);
    const auto order = epoch_order(buffer, 0);
    double chi_square = 0;
    for (Index first = 0; first < 100'000; first += 100) {
        std::vector<double> counts(10);
        for (const Index row : std::span(order).subspan(first, 100)) ++counts[row / 10'000];
        for (const double count : counts) chi_square += (count - 10) * (count - 10) / 10;
    }
    CHECK(chi_square / 1000 < 10);  // 9 if shuffled whole, and 900 if not at all
}

}  // namespace latent::test
