#pragma once

#include "base/callback.hpp"
#include "base/index.hpp"

namespace latent {

void set_thread_count(int count);

/// The threads that a parallel call made from here would use: 1 inside another parallel call.
int thread_count();

bool is_inside_task();

/// Runs `work` here, as if it were a task of a parallel call.
void run_as_task(Callback<void()> work);

/// Runs `work(task)` for every task in [0, count). Denormal numbers are flushed to zero meanwhile,
/// and an exception from any task is rethrown.
void parallel_for(Index count, Callback<void(Index task)> work);

/// The same with dynamic scheduling, for tasks of unequal lengths.
void parallel_queue(Index count, Callback<void(Index task)> work);

/// Cuts [0, count) into one range per thread, at multiples of `grain`.
void parallel_ranges(Index count, Index grain, Callback<void(Index first, Index size)> work);

/// Runs `work` on every task in parallel, and `merge` after it on the same thread, in task order.
/// Such an ordered reduction does not depend on the number of threads.
void parallel_in_order(Index count, Callback<void(Index task, int thread)> work,
                       Callback<void(int thread)> merge);

}  // namespace latent
