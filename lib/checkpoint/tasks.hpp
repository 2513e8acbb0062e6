#pragma once

#include "checkpoint/scope.hpp"
#include "parallel/parallel_for.hpp"
#include "parallel/ranks.hpp"

namespace latent {

/// Who runs a task.
enum class Runner {
    everyone,  ///< all ranks together, one task after another
    rank,      ///< with all its threads
    thread,
};

/// The results of `work(task)` for every task in [0, count), on every rank. Each is kept in the
/// journal as it is found.
template <class Work>
auto run_tasks(std::string_view name, Index count, Runner runner, const Work& work) {
    const CheckpointScope all(name);
    std::vector<decltype(work(0))> results(count);

    const auto run = [&](Index task) {
        CheckpointScope scope(all, task);
        if (!scope.restore(results[task])) scope.save(results[task] = work(task));
    };
    if (runner == Runner::everyone || count == 1) {
        for (Index task = 0; task < count; ++task) run(task);
        return results;
    }

    // Only the first rank's journal is saved, so with one the results are shared as they come.
    const int hands = ranks::count();
    const Index turns = runner == Runner::thread ? 4 * thread_count() : 1;
    const Index round = hands > 1 && CheckpointScope::current_journal() ? hands * turns : count;
    for (Index start = 0; start < count; start += round) {
        std::vector<Index> own;
        for (Index task = start + ranks::rank(); task < std::min(start + round, count);
             task += hands)
            own.push_back(task);
        if (runner == Runner::thread && own.size() > 1) {
            parallel_queue(std::ssize(own), [&](Index turn) { run(own[turn]); });
        } else {
            const ranks::SingleRankScope alone;
            std::ranges::for_each(own, run);
        }
        if (hands == 1) break;

        std::map<Index, std::string> found;
        for (const Index task : own) found[task] = pack(results[task]);
        for (const auto& theirs : ranks::gather(pack(found))) {
            unpack(theirs, found);
            for (const auto& [task, packed] : found) {
                unpack(packed, results[task]);
                CheckpointScope(all, task).save(results[task]);
            }
        }
    }
    return results;
}

}  // namespace latent
