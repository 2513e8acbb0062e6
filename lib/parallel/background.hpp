#pragma once

#include <future>

#include "parallel/parallel_for.hpp"

namespace latent {

/// Starts `work` as a task on a thread outside the pool: for prefetching, which mostly waits.
template <class Work>
auto in_background(Work work) {
    return std::async(std::launch::async, [work] {
        decltype(work()) result;
        run_as_task([&] { result = work(); });
        return result;
    });
}

}  // namespace latent
