#pragma once

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "base/callback.hpp"

namespace latent {

/// An integer that threads wait on. They spin briefly, as most waits are short, and then sleep.
class alignas(64) Futex {
public:
    /// Stores `value`, and wakes all waiting threads.
    void set(int value);
    /// Wakes no thread.
    bool compare_exchange(int from, int to) { return value_.compare_exchange_strong(from, to); }
    /// Blocks until the value satisfies `ready`, and returns it.
    int wait(Callback<bool(int)> ready);

private:
    std::atomic<int> value_ = 0;
    std::atomic<int> sleepers_ = 0;
};

/// A fork-join thread pool, used by one calling thread.
///
/// A training step forks dozens of times in a millisecond. With a barrier of all threads, as OpenMP
/// has, one that shares its core with another program would delay the rest. Here the caller steals
/// any part that its worker has not started.
class ThreadPool {
public:
    ~ThreadPool();

    /// Calls `work(part)`, which must not throw, for each part in [0, parts). A part goes to the
    /// same thread each time if it can, for cache locality.
    void run(int parts, Callback<void(int part)> work);

private:
    struct Worker {
        Futex state;
        std::thread thread;
    };

    void run_worker(Futex& state, int part);

    std::vector<std::unique_ptr<Worker>> workers_;
    const Callback<void(int)>* work_ = nullptr;
};

}  // namespace latent
