#include "cli/main.hpp"

#include <unistd.h>

#include "base/limits.hpp"
#include "base/log.hpp"
#include "base/signals.hpp"
#include "base/threads.hpp"
#include "cli/manual.hpp"
#include "cli/parser.hpp"
#include "math/linear_algebra.hpp"
#include "math/matmul.hpp"
#include "store/hdf5.hpp"
#include "store/input.hpp"

namespace latent::cli {
namespace {

constexpr std::string_view version = LATENT_VERSION;
constexpr std::string_view release_date = "2026-12-31";

enum class Page { man, bash, zsh };
Strings names(Page /*tag*/) {
    return {"man", "bash", "zsh"};
}

/// The options that every tool has. None of them changes what a result means.
struct Common {
    std::string output;
    std::optional<Index> threads;
    std::string config;
    bool quiet = false;
    bool verbose = false;
    Page page = Page::man;
    bool help = false;
    bool version = false;

    void declare(Tool& tool) {
        const std::size_t first = tool.options.size();
        tool.option("output,o FILE", output, "write to this file, not to standard output")
            .option("threads N", threads,
                    "threads to use; by default as many as the affinity mask, the cgroup quota, "
                    "SLURM_CPUS_PER_TASK and OMP_NUM_THREADS all allow",
                    between(1, 1024))
            .file("config FILE", config,
                  "read options from lines of `name = value`; the command line wins")
            .flag("quiet,q", quiet, "print errors only")
            .flag("verbose,v", verbose, "print more about the work")
            .required("print", page, "print the man page or a completion script, and exit")
            .flag("help,h", help, "print a summary of the options, and exit")
            .flag("version", version,
                  "print the version and the vector instructions in use, and exit");
        for (std::size_t i = first; i < tool.options.size(); ++i) tool.options[i].recorded = false;
    }
};

std::string version_text(const Tool& tool) {
    return fmt::format("{} (latent-tools) {}\nHDF5 {}; {}\n{} kernels{}\n", tool.name, version,
                       store::hdf5::library_version(), blas_description(), instruction_set(),
                       has_bfloat16() ? " with bfloat16" : "");
}

/// The text that the command line asks for in place of a run.
std::optional<std::string> requested_text(const Tool& tool, const CommandLine& line) {
    if (line.find("help")) return help_text(tool);
    if (line.find("version")) return version_text(tool);
    const auto name = line.find("print");
    if (!name) return {};
    const auto page = parse_choice<Page>(*name);
    if (!page) throw UsageError("--print takes one of {}", join(names(Page{}), ", "));
    if (page == Page::man) return man_page(tool, version, release_date);
    return page == Page::bash ? bash_completion(tool) : zsh_completion(tool);
}

Strings files_read(const Tool& tool) {
    Strings files =
        tool.operands && tool.operands->words.empty() ? tool.operands->values() : Strings();
    for (const Option& option : tool.options) {
        if (option.file_read)
            std::ranges::transform(option.values(), std::back_inserter(files), option.file_read);
    }
    const auto from_standard_input = std::ranges::count_if(
        files, [](const auto& name) { return store::Location(name).is_standard_input(); });
    if (from_standard_input > 1)
        throw UsageError("only one input can come from standard input; name the others");
    if (from_standard_input == 1 && isatty(STDIN_FILENO) != 0) {
        throw UsageError("name an input, or pipe one in; see {} --help", tool.name);
    }
    return files;
}

}  // namespace

int run_tool(Tool tool, const Strings& words, Callback<void(const Context&)> run) {
    handle_signals();
    Log log(tool.name);
    try {
        Common common;
        common.declare(tool);
        const CommandLine line(tool, words);
        if (const auto text = requested_text(tool, line)) {
            within("cannot write standard output",
                   [&] { store::File(STDOUT_FILENO).write(*text); });
            return 0;
        }
        Given given = apply(tool, line);
        if (line.find("quiet").has_value() != line.find("verbose").has_value()) {
            common.quiet = line.find("quiet").has_value();  // over the configuration
            common.verbose = !common.quiet;
        } else if (common.quiet) {
            given.refuse({"verbose"}, "with --quiet");
        }
        if (common.quiet || common.verbose)
            log.set_verbosity(common.quiet ? Verbosity::quiet : Verbosity::verbose);
        set_thread_count(common.threads ? static_cast<int>(*common.threads) : available_threads());
        log.detail(fmt::format("using {}", counted(thread_count(), "thread")));
        const store::Output output(common.output, tool.content(common.output), files_read(tool));
        run({tool, given, output, log, version});
        return 0;
    } catch (const UsageError& error) {
        log.print(error.what());
        return 2;
    } catch (const std::bad_alloc&) {
        log.print("out of memory");
    } catch (const std::exception& error) {
        log.print(error.what());
    }
    return 1;
}

}  // namespace latent::cli
