#include "cli/runtime/resources.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>

#include "base/limits.hpp"
#include "base/memory_budget.hpp"
#include "cli/runtime/agreement.hpp"
#include "math/blas_runtime.hpp"
#include "parallel/parallel_for.hpp"
#include "parallel/ranks.hpp"

namespace latent::cli {
namespace {

/// The usual soft limit of 1024 is only for programs that call select().
void allow_all_descriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void configure_resources(std::optional<Index> threads, Size memory) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    const auto processors = allowed_processors();
    const Index on_host = count_agreeing(host.data());
    const Index on_processors = count_agreeing(fmt::format("{} {}", host.data(), processors[0]));

    const Index share =
        std::clamp<Index>(std::ssize(processors) / on_processors, 1, available_threads());
    set_thread_count(static_cast<int>(
        std::ranges::min(ranks::all_gather(std::vector{threads.value_or(share)}))));
    expect_blas_callers(thread_count());
    allow_all_descriptors();

    // All ranks must agree on what is cached and what is streamed.
    const double bytes =
        memory.bytes > 0 ? memory.bytes : available_memory() / static_cast<double>(on_host);
    set_memory_budget(std::ranges::min(ranks::all_gather(std::vector{bytes})));
    if (memory_budget() < 0x1p31) {
        // Left to itself, malloc keeps freed arrays of up to 32M, which can double a small peak.
        // Blocks of rows are below this threshold, and are still reused.
        mallopt(M_MMAP_THRESHOLD, 7 << 20);
        mallopt(M_TRIM_THRESHOLD, 16 << 20);
    }
}

}  // namespace latent::cli
