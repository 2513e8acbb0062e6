#pragma once

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "base/callback.hpp"

namespace latent {

/// A number that threads wait on: spinning for a moment, as most waits are short, then asleep.
class alignas(64) Signal {
public:
    /// Sets it and wakes those who wait.
    void set(int value);
    /// Changes it, without waking anyone, if it is `from`.
    bool change(int from, int to) { return value_.compare_exchange_strong(from, to); }
    /// Its value, once that satisfies `ready`.
    int wait(Callback<bool(int)> ready);

private:
    std::atomic<int> value_ = 0;
    std::atomic<int> sleepers_ = 0;
};

/// Helper threads for the one thread that owns the team.
///
/// A training step forks dozens of times in a millisecond. If each fork had to meet every thread,
/// as OpenMP's does, one that shares its core with another program would hold up all the rest. Here
/// the owner itself does any part that its helper has not begun.
class ThreadPool {
public:
    ThreadPool() = default;
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool();

    /// Calls `work(part)`, which must not throw, for each part in [0, parts). A part goes to the
    /// same thread each time if it can, and so finds its data in that thread's cache.
    void run(int parts, Callback<void(int part)> work);

private:
    struct Helper {
        Signal state;
        std::thread thread;
    };

    void serve(Signal& state, int part);

    std::vector<std::unique_ptr<Helper>> helpers_;
    const Callback<void(int)>* work_ = nullptr;
};

}  // namespace latent
