#include <atomic>

#include "checkpoint/tasks.hpp"
#include "gmm/fit_report.hpp"
#include "support.hpp"
#include "vade/cluster.hpp"

namespace latent::test {
namespace {

/// Copies the journal at every progress report, and makes the loops save at every iteration.
class JournalRecorder : public Progress {
public:
    void detail(std::string_view /*line*/) override { take_snapshot(); }
    void advance(double /*fraction*/, std::string_view /*status*/) override { take_snapshot(); }

    Journal journal{{}};
    std::vector<Journal::Entries> snapshots;

private:
    void take_snapshot() {
        journal.request_save();
        snapshots.push_back(journal.entries());
    }
};

/// Resumes `work` from snapshots spread over an uninterrupted run.
void check_resuming(Callback<Record(Progress&)> work) {
    Progress silent;
    const std::string plain = work(silent).checksum();
    JournalRecorder recorder;
    {
        const CheckpointScope top(&recorder.journal);
        REQUIRE(work(recorder).checksum() == plain);
    }
    REQUIRE(recorder.snapshots.size() >= 12);
    Index redone = 0;
    for (const Index at : Random(0, "moments").stratified(std::ssize(recorder.snapshots), 12)) {
        Journal journal(recorder.snapshots[at]);
        const CheckpointScope top(&journal);
        CHECK(work(silent).checksum() == plain);
        redone += journal.changes();
    }
    CHECK(redone < 10 * recorder.journal.changes());  // 12 if nothing were skipped
}

}  // namespace

TEST_CASE("finished work is not repeated, and its entry replaces the nested ones") {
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
            return save_fit(gmm::fit(gmm::TrainingRows(table), options, progress), options);
        });
    }
}

TEST_CASE("deep clustering resumes to the same bits, in any phase of any restart") {
    const Table table = table_from(clustered(60, 3, 2, 1));
    check_resuming([&](Progress& progress) {
        const vade::Options options{
            .clusters = 2,
            .restarts = 2,
            .design = {2, std::vector<Index>{4}, parse_choice<vae::FamilyName>("gaussian")},
            .pretrain_epochs = 4,
            .epochs = 4};
        return cluster({table}, summarise(table), options, progress).stage;
    });
}

}  // namespace latent::test
