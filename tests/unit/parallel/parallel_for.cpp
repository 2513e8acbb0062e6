#include "parallel/parallel_for.hpp"

#include "support.hpp"
#include "table/views.hpp"

namespace latent::test {

TEST_CASE("parallel ranges cover every index once") {
    with_threads(3, [] {
        for (const Index count : {0, 1, 16, 17, 1000}) {
            std::vector<int> visits(count);
            parallel_ranges(count, 16, [&](Index first, Index size) {
                for (Index i = first; i < first + size; ++i) ++visits[i];
            });
            CHECK(std::ranges::count(visits, 1) == count);
        }
    });
}

TEST_CASE("no task is lost or repeated when there are more threads than cores") {
    with_threads(9, [] {
        std::vector<Index> visits(12);
        for (Index round = 0; round < 2400; ++round)
            parallel_for(round % 12 + 1, [&](Index task) { ++visits[task]; });
        for (Index task = 0; task < 12; ++task) CHECK(visits[task] == 200 * (12 - task));
    });
}

TEST_CASE("merges come in task order") {
    with_threads(3, [] {
        std::vector<Index> held(3);
        std::vector<Index> merged;
        parallel_in_order(
            50, [&](Index task, int thread) { held[thread] = task; },
            [&](int thread) { merged.push_back(held[thread]); });
        CHECK(merged == first_indices(50));
    });
}

TEST_CASE("an error in a task reaches the caller") {
    const auto fail = [](Index task) {
        if (task == 7) throw Error("task {}", task);
    };
    with_threads(3, [&] { CHECK(fails_with("task 7", [&] { parallel_for(10, fail); })); });
}

}  // namespace latent::test
