#pragma once

#include "checkpoint/scope.hpp"
#include "parallel/parallel_for.hpp"
#include "parallel/ranks.hpp"

namespace latent {

/// What runs one task.
enum class Runner {
    all_ranks,  ///< all ranks together, one task after another
    rank,       ///< one rank, with all its threads
    thread,
};

/// The results of `work(task)` for every task in [0, count), on every rank. Each is saved in the
/// journal when it is finished.
template <class Work>
auto run_tasks(std::string_view name, Index count, Runner runner, const Work& work) {
    const CheckpointScope all(name);
    std::vector<decltype(work(0))> results(count);
    const auto run = [&](Index task) {
        CheckpointScope scope(all, task);
        if (!scope.restore(results[task])) scope.save(results[task] = work(task));
    };
    if (runner == Runner::all_ranks || count == 1) {
        for (Index task = 0; task < count; ++task) run(task);
        return results;
    }

    // Only the root's journal is written, so with a checkpoint the ranks exchange results in
    // rounds. Several tasks a thread balance the load within a round.
    const int rank_count = ranks::count();
    const Index tasks_per_rank = runner == Runner::thread ? 4 * thread_count() : 1;
    const Index round_size =
        rank_count > 1 && CheckpointScope::current_journal() ? rank_count * tasks_per_rank : count;
    for (Index start = 0; start < count; start += round_size) {
        std::vector<Index> own;
        for (Index task = start + ranks::rank(); task < std::min(start + round_size, count);
             task += rank_count)
            own.push_back(task);
        if (runner == Runner::thread && own.size() > 1) {
            parallel_queue(std::ssize(own), [&](Index i) { run(own[i]); });
        } else {
            const ranks::SingleRankScope single_rank;
            std::ranges::for_each(own, run);
        }
        if (rank_count == 1) break;

        std::map<Index, std::string> finished;
        for (const Index task : own) finished[task] = pack(results[task]);
        for (const auto& theirs : ranks::gather(pack(finished))) {
            unpack(theirs, finished);
            for (const auto& [task, packed] : finished) {
                unpack(packed, results[task]);
                CheckpointScope(all, task).save(results[task]);
            }
        }
    }
    return results;
}

}  // namespace latent
