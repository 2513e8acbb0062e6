#pragma once

#include "base/ranks.hpp"
#include "base/threads.hpp"
#include "job/bookmark.hpp"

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
    Bookmark all(name);
    std::vector<decltype(work(0))> results(count);
    if (all.recall(results)) return results;

    const auto run = [&](Index task) {
        Bookmark bookmark(all, task);
        if (!bookmark.recall(results[task])) bookmark.keep(results[task] = work(task));
    };
    if (runner == Runner::everyone || count == 1) {
        for (Index task = 0; task < count; ++task) run(task);
        return results;
    }

    const int hands = ranks::count();
    const int rank = ranks::rank();
    const Index turns = divide_up(count - rank, hands);
    if (runner == Runner::thread && turns > 1) {
        parallel_queue(turns, [&](Index turn) { run(turn * hands + rank); });
    } else {
        const ranks::Alone alone;
        for (Index turn = 0; turn < turns; ++turn) run(turn * hands + rank);
    }
    if (hands == 1) return results;

    Strings own;
    for (Index task = rank; task < count; task += hands) own.push_back(pack(results[task]));
    for (Index first = 0; const auto& theirs : ranks::gather(pack(own))) {
        unpack(theirs, own);
        for (Index turn = 0; turn < std::ssize(own); ++turn)
            unpack(own[turn], results[turn * hands + first]);
        ++first;
    }
    all.keep(results);
    return results;
}

}  // namespace latent::job
