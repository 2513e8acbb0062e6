#include "parallel/thread_pool.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <climits>
#include <span>

#include "base/error.hpp"

namespace latent {
namespace {

enum WorkerState { idle, assigned, working, shut_down };

constexpr std::chrono::microseconds max_spin(200);

}  // namespace

// The futex is used directly since std::atomic::wait yields first, which on a busy core gives a
// whole time slice away.
void Futex::set(int value) {
    value_ = value;
    if (sleepers_ > 0) syscall(SYS_futex, &value_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

int Futex::wait(Callback<bool(int)> ready) {
    const auto deadline = std::chrono::steady_clock::now() + max_spin;
    for (;;) {
        const int seen = value_;
        if (ready(seen)) return seen;
        if (std::chrono::steady_clock::now() < deadline) continue;
        ++sleepers_;
        syscall(SYS_futex, &value_, FUTEX_WAIT_PRIVATE, seen, nullptr);
        --sleepers_;
    }
}

ThreadPool::~ThreadPool() {
    for (const auto& worker : workers_) {
        worker->state.set(shut_down);
        worker->thread.join();
    }
}

void ThreadPool::run_worker(Futex& state, int part) {
    while (state.wait([](int seen) { return seen != idle; }) != shut_down) {
        if (!state.compare_exchange(assigned, working)) continue;
        (*work_)(part);
        state.set(idle);
    }
}

void ThreadPool::run(int parts, Callback<void(int)> work) {
    while (std::ssize(workers_) < parts - 1) {
        auto worker = std::make_unique<Worker>();
        try {
            worker->thread = std::thread(&ThreadPool::run_worker, this, std::ref(worker->state),
                                         workers_.size() + 1);
        } catch (const std::system_error& error) {
            throw Error("cannot start {} threads: {}; lower --threads", parts, error.what());
        }
        workers_.push_back(std::move(worker));
    }
    const auto workers = std::span(workers_).first(parts - 1);
    work_ = &work;
    for (const auto& worker : workers) worker->state.set(assigned);
    work(0);
    for (int part = 1; part < parts; ++part) {
        if (workers[part - 1]->state.compare_exchange(assigned, idle)) work(part);
    }
    for (const auto& worker : workers) worker->state.wait([](int seen) { return seen == idle; });
}

}  // namespace latent
