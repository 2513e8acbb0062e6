#include "cli/runtime/agreement.hpp"

#include <fcntl.h>

#include "parallel/ranks.hpp"
#include "store/io/input.hpp"

namespace latent::cli {
namespace {

std::string excerpts_of(const std::string& path) {
    const store::File file(path, O_RDONLY);
    if (!file.is_regular()) return "";
    std::string excerpts = std::to_string(file.size());
    for (Index place = 0; place < 64; ++place)
        excerpts += file.peek(file.size() * place / 64, 4096);
    return excerpts;
}

}  // namespace

bool ranks_agree(const std::string& own) {
    const std::vector hash{std::hash<std::string>()(own)};
    return std::ranges::count(ranks::all_gather(hash), hash[0]) == ranks::count();
}

void require_agreement(const Tool& tool, const Strings& inputs) {
    if (ranks::count() == 1) return;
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
