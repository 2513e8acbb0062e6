#include "base/threads.hpp"

#include <omp.h>

#include <algorithm>
#include <exception>
#include <utility>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace latent {
namespace {

/// x86 takes a hundred times longer over denormal numbers, which optimisers produce in bulk.
class FlushDenormals {
#ifdef __x86_64__
public:
    FlushDenormals() {
        _mm_setcsr(saved_ | flush_results | flush_operands);
    }
    ~FlushDenormals() {
        _mm_setcsr(saved_);
    }

private:
    static constexpr unsigned flush_results = 0x8000;
    static constexpr unsigned flush_operands = 0x0040;
    unsigned saved_ = _mm_getcsr();
#endif
};

thread_local bool inside_task = false;

/// Carries an exception out of a parallel region.
class Failure {
public:
    void guard(Callback<void()> work) {
        [[maybe_unused]] const FlushDenormals flush;
        const bool outer = std::exchange(inside_task, true);
        try {
            work();
        } catch (...) {
#pragma omp critical(failure)
            exception_ = std::current_exception();
        }
        inside_task = outer;
    }

    void rethrow() const {
        if (exception_) std::rethrow_exception(exception_);
    }

private:
    std::exception_ptr exception_;
};

}  // namespace

void set_thread_count(int count) {
    omp_set_num_threads(count);
}

int thread_count() {
    return inside_task ? 1 : omp_get_max_threads();
}

void parallel_for(Index count, Callback<void(Index)> work) {
    Failure failure;
    if (count == 1 || thread_count() == 1) {
        for (Index task = 0; task < count; ++task) failure.guard([&] { work(task); });
    } else {
#pragma omp parallel for schedule(static)
        for (Index task = 0; task < count; ++task) failure.guard([&] { work(task); });
    }
    failure.rethrow();
}

void parallel_ranges(Index count, Index grain, Callback<void(Index, Index)> work) {
    if (count == 0) return;
    const Index size = round_up(divide_up(count, thread_count()), grain);
    parallel_for(divide_up(count, size),
                 [&](Index task) { work(task * size, std::min(size, count - task * size)); });
}

void parallel_in_order(Index count, Callback<void(Index, int)> work, Callback<void(int)> merge) {
    Failure failure;
#pragma omp parallel for ordered schedule(dynamic) if (count > 1 && thread_count() > 1)
    for (Index task = 0; task < count; ++task) {
        failure.guard([&] { work(task, omp_get_thread_num()); });
#pragma omp ordered
        failure.guard([&] { merge(omp_get_thread_num()); });
    }
    failure.rethrow();
}

}  // namespace latent
