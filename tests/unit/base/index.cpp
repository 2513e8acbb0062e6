#include "base/index.hpp"

#include "support.hpp"

namespace latent::test {

TEST_CASE("a run of indices ends at a long step, a repeat, a descent, or its greatest span") {
    const std::vector<Index> indices{0, 2, 3, 6, 6, 5, 7, 9, 10};
    std::vector<std::vector<Index>> runs;
    for_each_run(indices, 2, 5, [&](Index at, std::span<const Index> run) {
        CHECK(&indices[at] == run.data());
        runs.emplace_back(run.begin(), run.end());
    });
    CHECK(runs == std::vector<std::vector<Index>>{{0, 2, 3}, {6}, {6}, {5, 7, 9}, {10}});
}

}  // namespace latent::test
