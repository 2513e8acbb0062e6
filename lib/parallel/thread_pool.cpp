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

enum State { idle, offered, working, failed };

constexpr std::chrono::microseconds longest_spin(200);

}  // namespace

// The futex is used directly since std::atomic::wait yields first, which on a busy core gives a
// whole time slice away.
void Signal::set(int value) {
    value_ = value;
    if (sleepers_ > 0) syscall(SYS_futex, &value_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

int Signal::wait(Callback<bool(int)> ready) {
    const auto deadline = std::chrono::steady_clock::now() + longest_spin;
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
    for (const auto& helper : helpers_) {
        helper->state.set(failed);
        helper->thread.join();
    }
}

void ThreadPool::serve(Signal& state, int part) {
    while (state.wait([](int seen) { return seen != idle; }) != failed) {
        if (!state.change(offered, working)) continue;
        (*work_)(part);
        state.set(idle);
    }
}

void ThreadPool::run(int parts, Callback<void(int)> work) {
    while (std::ssize(helpers_) < parts - 1) {
        auto helper = std::make_unique<Helper>();
        try {
            helper->thread =
                std::thread(&ThreadPool::serve, this, std::ref(helper->state), helpers_.size() + 1);
        } catch (const std::system_error& error) {
            throw Error("cannot start {} threads: {}; lower --threads", parts, error.what());
        }
        helpers_.push_back(std::move(helper));
    }
    const auto helpers = std::span(helpers_).first(parts - 1);
    work_ = &work;
    for (const auto& helper : helpers) helper->state.set(offered);
    work(0);
    for (int part = 1; part < parts; ++part) {
        if (helpers[part - 1]->state.change(offered, idle)) work(part);
    }
    for (const auto& helper : helpers) helper->state.wait([](int seen) { return seen == idle; });
}

}  // namespace latent
