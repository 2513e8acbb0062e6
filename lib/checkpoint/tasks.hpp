#pragma once

#include "parallel/ranks.hpp"
#include "parallel/parallel_for.hpp"
#include "checkpoint/scope.hpp"

namespace latent::job {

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
    const Bookmark all(name);
    std::vector<decltype(work(0))> results(count);

    const auto run = [&](Index task) {
        Bookmark bookmark(all, task);
        if (!bookmark.recall(results[task])) bookmark.keep(results[task] = work(task));
    };
    if (runner == Runner::everyone || count == 1) {
        for (Index task = 0; task < count; ++task) run(task);
        return results;
    }

    // Only the first rank's journal is saved, so with one the results are shared as they come.
    const int hands = ranks::count();
    const Index turns = runner == Runner::thread ? 4 * thread_count() : 1;
    const Index round = hands > 1 && Bookmark::current_journal() ? hands * turns : count;
    for (Index start = 0; start < count; start += round) {
        std::vector<Index> own;
        for (Index task = start + ranks::rank(); task < std::min(start + round, count);
             task += hands)
            own.push_back(task);
        if (runner == Runner::thread && own.size() > 1) {
            parallel_queue(std::ssize(own), [&](Index turn) { run(own[turn]); });
        } else {
            const ranks::Alone alone;
            std::ranges::for_each(own, run);
        }
        if (hands == 1) break;

        std::map<Index, std::string> found;
        for (const Index task : own) found[task] = pack(results[task]);
        for (const auto& theirs : ranks::gather(pack(found))) {
            unpack(theirs, found);
            for (const auto& [task, packed] : found) {
                unpack(packed, results[task]);
                Bookmark(all, task).keep(results[task]);
            }
        }
    }
    return results;
}

}  // namespace latent::job
