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
#include <tuple>
#include <vector>

#include "base/error.hpp"

// OpenBLAS's pool of working memory. A call takes one buffer, and the pool never shrinks.
extern "C" {
void* blas_memory_alloc(int position);
void blas_memory_free(void* buffer);
}

namespace latent {
namespace {

constexpr std::size_t buffer_bytes = 129 << 20;
constexpr std::string_view out_of_address_space =
    "out of memory: OpenBLAS needs address space in blocks of 129M; raise ulimit -v, or ulimit -d";

/// The tighter of `ulimit -v` and `ulimit -d`.
rlim_t address_limit() {
    rlimit all{};
    rlimit data{};
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &data);
    return std::min(all.rlim_cur, data.rlim_cur);
}

bool can_map_buffer() {
    void* trial =
        mmap(nullptr, buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, buffer_bytes) == 0;
}

extern "C" void on_load_timeout(int /*signal*/) {
    for (const std::string_view part :
         {{program_invocation_short_name}, {": "}, out_of_address_space, {"\n"}})
        std::ignore = write(STDERR_FILENO, part.data(), part.size());
    _exit(1);
}

/// Under an address limit, exits after so many seconds of processor time; 0 cancels that.
void set_load_timeout(int seconds) {
    if (address_limit() == RLIM_INFINITY) return;
    const itimerval timer{{}, {seconds, 0}};
    setitimer(ITIMER_PROF, &timer, nullptr);
    std::signal(SIGPROF, seconds > 0 ? on_load_timeout : SIG_DFL);
}

cpu_set_t all_processors;

// As OpenBLAS loads it starts a thread for every processor in the affinity mask, and these spin for
// a tenth of a second. So the mask is narrowed to one meanwhile. A build for OpenMP also allocates
// buffers then, and retries for ever if they do not fit.
void before_libraries() {
    set_load_timeout(3);
    if (sched_getaffinity(0, sizeof(cpu_set_t), &all_processors) != 0) return;
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(cpu_set_t), &one);
}

[[gnu::used, gnu::section(".preinit_array")]] auto* preinit = before_libraries;

[[gnu::constructor]] void after_libraries() {
    set_load_timeout(0);
    sched_setaffinity(0, sizeof(cpu_set_t), &all_processors);
    openblas_set_num_threads(1);
}

/// A build for OpenMP goes by OpenMP's setting, of which each thread has its own.
bool limit_openmp_on_this_thread() {
    void* set_threads = dlsym(RTLD_DEFAULT, "omp_set_num_threads");
    if (set_threads) reinterpret_cast<void (*)(int)>(set_threads)(1);
    return true;
}

std::size_t blas_callers = 1;

/// Allocates a buffer for each caller, within a quarter of the limit. Returns their number.
std::size_t preallocate_buffers() {
    const auto wanted =
        std::clamp<std::size_t>(address_limit() / 4 / buffer_bytes, 1, blas_callers);
    std::vector<void*> buffers;
    while (buffers.size() < wanted && can_map_buffer()) buffers.push_back(blas_memory_alloc(0));
    std::ranges::for_each(buffers, blas_memory_free);
    if (buffers.empty()) throw Error("{}", out_of_address_space);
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
    static const std::size_t buffers = preallocate_buffers();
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
    constexpr int max_buffers = 50;  // that every build of OpenBLAS can keep
    blas_callers = std::min(count, max_buffers);
}

}  // namespace latent
