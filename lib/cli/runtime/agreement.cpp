#include "cli/runtime/agreement.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <array>

#include "base/limits.hpp"
#include "base/memory_budget.hpp"
#include "math/blas_runtime.hpp"
#include "math/instruction_set.hpp"
#include "math/linear_algebra.hpp"
#include "parallel/parallel_for.hpp"
#include "store/io/input.hpp"

namespace latent::cli {
namespace {

/// The number of ranks, this one included, that pass the same text.
Index count_agreeing(const std::string& own) {
    const std::vector hash{std::hash<std::string>()(own)};
    return std::ranges::count(ranks::all_gather(hash), hash[0]);
}

/// Enough to tell files apart, without reading a large one on every rank.
std::string excerpts_of(const std::string& path) {
    constexpr Index count = 64;
    const store::File file(path, O_RDONLY);
    if (!file.is_regular()) return "";
    std::string excerpts = std::to_string(file.size());
    for (Index place = 0; place < count; ++place)
        excerpts += file.peek(file.size() * place / count, 4096);
    return excerpts;
}

}  // namespace

bool ranks_agree(const std::string& own) {
    return count_agreeing(own) == ranks::count();
}

void agree_on_resources(std::optional<Index> threads, Size memory) {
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

    // All ranks must agree on what is cached and what is streamed.
    const double bytes =
        memory.bytes > 0 ? memory.bytes : available_memory() / static_cast<double>(on_host);
    set_memory_budget(std::ranges::min(ranks::all_gather(std::vector{bytes})));
    constexpr double small_budget = 0x1p31;
    if (memory_budget() < small_budget) {
        // Left to itself, malloc keeps freed arrays of up to 32M, which can double a small peak.
        // Blocks of rows are below this threshold, and are still reused.
        mallopt(M_MMAP_THRESHOLD, 7 << 20);
        mallopt(M_TRIM_THRESHOLD, 16 << 20);
    }
}

void require_agreement(const Tool& tool, const Strings& inputs) {
    if (ranks::count() == 1) return;
    // Ranks rely on computing the same bits.
    const Strings kinds = ranks::gather(describe_kernels() + " and " + blas_description());
    if (const auto at = std::ranges::adjacent_find(kinds, std::not_equal_to()); at != kinds.end())
        throw Error(
            "the ranks must have the same kind of processor, but one has {}, and another {}; with "
            "Slurm, add a --constraint",
            at[0], at[1]);

    std::string options;
    for (const Option& option : tool.options) {
        if (option.recorded)
            options += fmt::format("{}={} ", option.name, join(option.values(), ","));
    }
    if (!ranks_agree(options)) throw UsageError("all ranks must have the same options");

    for (const auto& name : inputs) {
        const store::Location location(name);
        if (location.is_standard_input() || std::filesystem::is_other(location.file))
            throw UsageError(
                "with --mpi every rank reads the inputs, so they must be files, not pipes");
        if (!ranks_agree(within(location.file, [&] { return excerpts_of(location.file); })))
            throw Error("{} is not the same file for every rank", location.file);
    }
}

}  // namespace latent::cli
