#include "vae/train/shuffle_buffer.hpp"

#include <atomic>

#include "base/memory_budget.hpp"
#include "support.hpp"
#include "table/cache.hpp"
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
std::vector<Index> deal_all(ShuffleBuffer& deck, Index round) {
    deck.shuffle(round);
    std::vector<Index> order;
    for (Index first = 0; first < deck.size(); first += 100) {
        const auto rows = deck.deal({first, std::min<Index>(100, deck.size() - first)});
        CHECK(std::ranges::equal(gathered(deck, rows).as<Index>(), rows));
        order.insert(order.end(), rows.begin(), rows.end());
    }
    return order;
}

constexpr ShuffleBuffer::Sizes small_hands{.whole = 1000, .hand = 40 * Index{2048}, .parts = 64};

}  // namespace

TEST_CASE("a set of rows lists its members from any position") {
    for (const Index count : {0, 1, 64, 65, 999, 1000}) {
        const auto members = Random(count, "members").subset(1000, count);
        const RowSet set(1000, members);
        CHECK(set.list() == members);
        const auto positions = Random(0, "positions").subset(count, 200);
        CHECK(set.at(positions) == take(members, positions));
    }
}

TEST_CASE("a deck deals each member once, in an order that does not depend on the memory") {
    std::atomic<Index> reads = 0;
    const auto members = Random(0, "members").subset(20'000, 17'001);
    ShuffleBuffer deck(numbered_rows(20'000, reads), {20'000, members}, 0, small_hands);
    auto order = deal_all(deck, 3);
    CHECK(reads < 1500);  // by runs, not by rows
    CHECK(order != deal_all(deck, 4));

    const double budget = memory_budget();
    set_memory_budget(1000);
    CHECK(order == deal_all(deck, 3));
    set_memory_budget(budget);

    deck.shuffle(3);
    CHECK(deck.deal({9999, 1})[0] == order[9999]);
    std::ranges::sort(order);
    CHECK(order == members);
}

TEST_CASE("a table that is sorted by class is dealt about as well mixed as a shuffled one") {
    std::atomic<Index> reads = 0;
    ShuffleBuffer deck(numbered_rows(100'000, reads), RowSet::all(100'000), 0, small_hands);
    const auto order = deal_all(deck, 0);
    double chi_square = 0;
    for (Index first = 0; first < 100'000; first += 100) {
        std::vector<double> counts(10);
        for (const Index row : std::span(order).subspan(first, 100)) ++counts[row / 10'000];
        for (const double count : counts) chi_square += (count - 10) * (count - 10) / 10;
    }
    CHECK(chi_square / 1000 < 10);  // 9 if shuffled whole, and 900 if not at all
}

TEST_CASE("rows are held while half the budget allows, and give it back") {
    std::atomic<Index> reads = 0;
    const Rows source = numbered_rows(1000, reads);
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
