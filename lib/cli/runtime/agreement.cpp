#include "cli/runtime/agreement.hpp"

#include <fcntl.h>

#include "math/instruction_set.hpp"
#include "math/linear_algebra.hpp"
#include "store/io/input.hpp"

namespace latent::cli {
namespace {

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

/// Ranks rely on computing the same bits.
void require_same_processors() {
    const Strings kinds = ranks::gather(describe_kernels() + " and " + blas_description());
    const auto unlike = std::ranges::adjacent_find(kinds, std::not_equal_to());
    if (unlike == kinds.end()) return;
    throw Error(
        "the ranks must have the same kind of processor, but one has {}, and another {}; with "
        "Slurm, add a --constraint",
        unlike[0], unlike[1]);
}

}  // namespace

Index count_agreeing(const std::string& own) {
    const std::vector hash{std::hash<std::string>()(own)};
    return std::ranges::count(ranks::all_gather(hash), hash[0]);
}

void require_agreement(const Tool& tool, const Strings& inputs) {
    if (ranks::count() == 1) return;
    require_same_processors();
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
