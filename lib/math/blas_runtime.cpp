#include "math/blas_runtime.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

// OpenBLAS's pool of working memory. A call takes one buffer, and the pool never shrinks.
extern "C" {
void* blas_memory_alloc(int position);
void blas_memory_free(void* buffer);
}

namespace latent {
namespace {

constexpr std::size_t buffer_bytes = 129 << 20;
constexpr std::string_view no_room =
    "out of memory: OpenBLAS needs address space in blocks of 129M; raise ulimit -v, or ulimit -d";

/// The tighter of `ulimit -v` and `ulimit -d`.
rlim_t address_limit() {
    rlimit all{};
    rlimit data{};
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &data);
    return std::min(all.rlim_cur, data.rlim_cur);
}

bool has_room_for_buffer() {
    void* trial =
        mmap(nullptr, buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, buffer_bytes) == 0;
}

extern "C" void give_up_loading(int /*signal*/) {
    for (const std::string_view part : {{program_invocation_short_name}, {": "}, no_room, {"\n"}})
        std::ignore = write(STDERR_FILENO, part.data(), part.size());
    _exit(1);
}

/// Under a limit, gives up after so many seconds of processor time; 0 is never.
void limit_loading(int seconds) {
    if (address_limit() == RLIM_INFINITY) return;
    const itimerval timer{{}, {seconds, 0}};
    setitimer(ITIMER_PROF, &timer, nullptr);
    std::signal(SIGPROF, seconds > 0 ? give_up_loading : SIG_DFL);
}

cpu_set_t all_processors;

// As OpenBLAS loads it starts a thread for every processor that it may use, and these spin for a
// tenth of a second. So it is shown only one. A build for OpenMP also takes buffers then, how many
// depending on its version, and retries for ever if they do not fit.
void before_libraries() {
    limit_loading(3);
    if (sched_getaffinity(0, sizeof(cpu_set_t), &all_processors) != 0) return;
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(cpu_set_t), &one);
}

[[gnu::used, gnu::section(".preinit_array")]] auto* preinit = before_libraries;

[[gnu::constructor]] void after_libraries() {
    limit_loading(0);
    sched_setaffinity(0, sizeof(cpu_set_t), &all_processors);
    openblas_set_num_threads(1);
}

/// A build for OpenMP goes by OpenMP's setting, of which each thread has its own.
bool limit_openmp_on_this_thread() {
    void* set_threads = dlsym(RTLD_DEFAULT, "omp_set_num_threads");
    if (set_threads) reinterpret_cast<void (*)(int)>(set_threads)(1);
    return true;
}

std::size_t callers = 1;

/// Puts a buffer in the pool for each caller, within a quarter of the limit. Gives their number.
std::size_t fill_pool() {
    const auto wanted = std::clamp<std::size_t>(address_limit() / 4 / buffer_bytes, 1, callers);
    std::vector<void*> buffers;
    while (buffers.size() < wanted && has_room_for_buffer())
        buffers.push_back(blas_memory_alloc(0));
    std::ranges::for_each(buffers, blas_memory_free);
    if (buffers.empty()) throw std::runtime_error(std::string(no_room));
    return buffers.size();
}

/// Under a limit, no more calls run at once than the pool has buffers.
const bool limited = address_limit() != RLIM_INFINITY;
std::size_t running_calls = 0;
std::mutex calls_mutex;
std::condition_variable call_ended;

}  // namespace

BlasCall::BlasCall() {
    [[maybe_unused]] thread_local const bool once = limit_openmp_on_this_thread();
    if (!limited) return;
    std::unique_lock lock(calls_mutex);
    static const std::size_t buffers = fill_pool();
    call_ended.wait(lock, [] { return running_calls < buffers; });
    ++running_calls;
}

BlasCall::~BlasCall() {
    if (!limited) return;
    const std::scoped_lock lock(calls_mutex);
    --running_calls;
    call_ended.notify_one();
}

void expect_blas_callers(int count) {
    constexpr int most_buffers = 50;  // that every build of OpenBLAS can keep
    callers = std::min(count, most_buffers);
}

}  // namespace latent
