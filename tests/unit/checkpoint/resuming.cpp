#include <atomic>

#include "checkpoint/tasks.hpp"
#include "gmm/fit_report.hpp"
#include "support.hpp"
#include "vade/cluster.hpp"

namespace latent::test {
namespace {

/// Copies the journal whenever the work reports, and has its loops keep their state at every turn.
class Witness : public Progress {
public:
    void detail(std::string_view /*line*/) override { look(); }
    void advance(double /*fraction*/, std::string_view /*status*/) override { look(); }

    Journal journal{{}};
    std::vector<Journal::Entries> moments;

private:
    void look() {
        journal.call();
        moments.push_back(journal.entries());
    }
};

/// Resumes `work` from some moments of an unbroken run, spread over all of it.
void check_resuming(Callback<Record(Progress&)> work) {
    Progress silent;
    const std::string plain = work(silent).checksum();
    Witness witness;
    {
        const CheckpointScope top(&witness.journal);
        REQUIRE(work(witness).checksum() == plain);
    }
    REQUIRE(witness.moments.size() >= 12);
    Index redone = 0;
    for (const Index at : Random(0, "moments").spread(std::ssize(witness.moments), 12)) {
        Journal journal(witness.moments[at]);
        const CheckpointScope top(&journal);
        CHECK(work(silent).checksum() == plain);
        redone += journal.changes();
    }
    CHECK(redone < 10 * witness.journal.changes());  // 12 if nothing were skipped
}

}  // namespace

TEST_CASE("finished work is not done again, and takes the place of its parts") {
    Journal journal({});
    std::atomic<int> calls = 0;
    const auto run = [&](Index failing) {
        const CheckpointScope top(&journal);
        return checkpointed("squares", [&] {
            return run_tasks("each", 5, Runner::thread, [&](Index task) {
                if (task == failing) throw Error("stopped");
                ++calls;
                return task * task;
            });
        });
    };
    with_threads(1, [&] { CHECK(fails_with("stopped", [&] { run(3); })); });
    CHECK(journal.entries().size() == 3);
    with_threads(2, [&] { CHECK(run(-1) == std::vector<Index>{0, 1, 4, 9, 16}); });
    CHECK(run(0)[4] == 16);
    CHECK(calls == 5);
    CHECK(journal.entries().size() == 1);
}

TEST_CASE("a search for mixtures resumes to the same bits") {
    const Table table = table_from(clustered(200, 2, 3, 2));
    for (const auto& components : {std::vector<Index>{4}, {1, 2, 3, 4}}) {
        const gmm::FitOptions options{.components = components,
                                      .models = {gmm::Covariance::full},
                                      .search = {.restarts = 4, .moves = 80}};
        check_resuming([&](Progress& progress) {
            return save_fit(gmm::fit(table, {}, options, progress), options);
        });
    }
}

TEST_CASE("deep clustering resumes to the same bits, in any phase of any restart") {
    const Table table = table_from(clustered(60, 3, 2, 1));
    check_resuming([&](Progress& progress) {
        vade::Options options{.clusters = 2,
                              .restarts = 2,
                              .design = {2, std::vector<Index>{4}},
                              .pretrain_epochs = 4,
                              .epochs = 4};
        return cluster(table, options, progress);
    });
}

}  // namespace latent::test
