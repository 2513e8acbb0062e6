#include "cli/runtime/resources.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/limits.hpp"
#include "base/memory_budget.hpp"
#include "math/blas_runtime.hpp"
#include "math/linear_algebra.hpp"
#include "math/matmul.hpp"
#include "parallel/parallel_for.hpp"
#include "parallel/ranks.hpp"

namespace latent::cli {
namespace {

/// The ranks that say the same, this one included.
Index count_alike(const std::string& own) {
    return std::ranges::count(ranks::gather(own), own);
}

void require_like_processors() {
    const Strings kinds =
        ranks::gather(fmt::format("{}{} and {}", instruction_set(),
                                  has_bfloat16() ? " with bfloat16" : "", blas_description()));
    const auto unlike = std::ranges::adjacent_find(kinds, std::not_equal_to());
    if (unlike == kinds.end()) return;
    throw Error(
        "the ranks must have the same kind of processor, but one has {}, and another {}; with "
        "Slurm, add a --constraint",
        unlike[0], unlike[1]);
}

/// The usual soft limit of 1024 is only for programs that call select().
void allow_all_descriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void choose_instructions() {
    const char* name = std::getenv("LATENT_INSTRUCTIONS");
    if (!name || *name == 0) return;
    if (lowercase(name) != "avx2")
        throw UsageError("LATENT_INSTRUCTIONS is {}; set it to avx2, or unset it", in_quotes(name));
    limit_to_avx2();
}

void claim_resources(std::optional<Index> threads, Size memory) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    const auto processors = allowed_processors();
    const Index on_host = count_alike(host.data());
    const Index on_processors = count_alike(fmt::format("{} {}", host.data(), processors[0]));
    if (ranks::count() > 1) require_like_processors();

    const Index share =
        std::clamp<Index>(std::ssize(processors) / on_processors, 1, available_threads());
    set_thread_count(static_cast<int>(
        std::ranges::min(ranks::all_gather(std::vector{threads.value_or(share)}))));
    expect_blas_callers(thread_count());
    allow_all_descriptors();

    // What is held and what is streamed must be the same on all ranks too.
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
