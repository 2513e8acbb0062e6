#include "cli/runtime/main.hpp"

#include <unistd.h>

#include "base/limits.hpp"
#include "base/log.hpp"
#include "base/memory_budget.hpp"
#include "base/signals.hpp"
#include "cli/declare/manual.hpp"
#include "cli/declare/parser.hpp"
#include "cli/runtime/agreement.hpp"
#include "cli/runtime/checkpointer.hpp"
#include "math/instruction_set.hpp"
#include "math/linear_algebra.hpp"
#include "parallel/parallel_for.hpp"
#include "store/hdf5/hdf5.hpp"
#include "store/io/input.hpp"

namespace latent::cli {
namespace {

constexpr std::string_view version = LATENT_VERSION;
constexpr std::string_view release_date = "2027-01-04";

enum class Page { man, bash, zsh };
Strings names(Page /*tag*/) {
    return {"man", "bash", "zsh"};
}

/// The options that every tool has. None of them changes what a result means.
struct CommonOptions {
    std::string output;
    std::optional<Index> threads;
    Size memory;
    bool mpi = false;
    CheckpointOptions checkpoint;
    std::string config;
    bool quiet = false;
    bool verbose = false;
    std::optional<Page> page;
    bool help = false;
    bool version = false;

    void declare(Tool& tool) {
        const std::size_t first = tool.options.size();
        if (tool.keeps_checkpoints) {
            tool.option("checkpoint FILE", checkpoint.path,
                        "save progress here, and resume from it; see latent-jobs(7)")
                .option("checkpoint-every SECONDS", checkpoint.every, "how often to save")
                .option("time-limit TIME", checkpoint.time_limit,
                        "save and exit with status 75 after this long, such as 90, 2h or 1:30:00");
        }
        if (tool.uses_ranks)
            tool.flag("mpi", mpi, "run on the ranks of mpirun or srun; see latent-jobs(7)");
        tool.option("output,o FILE", output, "write to this file, not to standard output")
            .option("threads N", threads, "threads to use; by default all available",
                    between(1, 1024))
            .option("memory SIZE", memory,
                    "memory budget, such as 256M or 4G; by default all available")
            .file("config FILE", config, "read options from lines of `name = value`")
            .flag("quiet,q", quiet, "print errors only", "verbose")
            .flag("verbose,v", verbose, "print more detail", "quiet")
            .if_given("print", page, "print the man page or a completion script, and exit")
            .flag("help,h", help, "print a summary of the options, and exit")
            .flag("version", version, "print the version and instruction set, and exit");
        for (std::size_t i = first; i < tool.options.size(); ++i) tool.options[i].recorded = false;
    }
};

/// The text that the command line asks for in place of a run.
std::optional<std::string> requested_text(const Tool& tool, const char* manual,
                                          const CommandLine& line) {
    if (line.find("help")) return help_text(tool, ManualText::parse(manual));
    if (line.find("version"))
        return fmt::format("{} (latent-tools) {}\nHDF5 {}; {}\n{}\n", tool.name, version,
                           store::hdf5::library_version(), blas_description(), describe_kernels());
    const auto name = line.find("print");
    if (!name) return {};
    const auto page = parse_choice<Page>(*name);
    if (!page) throw UsageError("--print takes one of {}", join(names(Page{}), ", "));
    if (page == Page::man) return man_page(tool, ManualText::parse(manual), version, release_date);
    return page == Page::bash ? bash_completion(tool) : zsh_completion(tool);
}

Strings files_read(const Tool& tool) {
    Strings files = tool.operands.files();
    for (const Option& option : tool.options) {
        if (option.file_read)
            std::ranges::transform(option.values(), std::back_inserter(files), option.file_read);
    }
    const auto from_standard_input = std::ranges::count_if(
        files, [](const auto& name) { return store::Location(name).is_standard_input(); });
    if (from_standard_input > 1)
        throw UsageError("only one input can come from standard input; name the others");
    if (from_standard_input == 1 && isatty(STDIN_FILENO) != 0)
        throw UsageError("name an input, or pipe one in; see {} --help", tool.name);
    return files;
}

void parse_and_run(Tool& tool, const char* manual, const Strings& words,
                   Callback<void(const Context&)> run, Log& log) {
    CommonOptions common;
    common.declare(tool);
    // Before parsing, so that only one rank reports wrong usage, and an early signal is not lost.
    const auto is_given = [&](std::string_view option) {
        return std::ranges::any_of(
            words, [&](std::string_view word) { return word.substr(0, word.find('=')) == option; });
    };
    if (is_given("--checkpoint")) stop_on_signals();
    if (tool.uses_ranks && is_given("--mpi") && !is_given("--help")) ranks::start();

    choose_instruction_set();
    const CommandLine line(tool, words);
    if (const auto text = requested_text(tool, manual, line)) {
        within("cannot write standard output", [&] { store::File(STDOUT_FILENO).write(*text); });
        return;
    }
    Given given = apply(tool, line);
    const bool checkpointing = !common.checkpoint.path.empty();
    if (checkpointing) stop_on_signals();
    if (common.mpi) ranks::start();
    if (!checkpointing) given.refuse({"checkpoint-every", "time-limit"}, "without --checkpoint");
    if (common.quiet && common.verbose) given.refuse({"verbose"}, "with --quiet");
    if (common.verbose) log.set_verbosity(Verbosity::verbose);
    if (common.quiet || !ranks::is_root()) log.set_verbosity(Verbosity::quiet);
    allow_all_descriptors();
    agree_on_resources(common.threads, common.memory);
    log.detail(
        fmt::format("using {}{} and up to {} of memory",
                    ranks::count() > 1 ? counted(ranks::count(), "rank") + ", each with " : "",
                    counted(thread_count(), "thread"), describe_bytes(memory_budget())));

    const auto content = tool.content(common.output);
    const Strings inputs = files_read(tool);
    if (common.output.empty() &&
        (checkpointing || (ranks::count() > 1 && content == store::Content::binary)))
        throw UsageError("{} needs -o FILE", checkpointing ? "--checkpoint" : "--mpi");
    require_agreement(tool, inputs);
    const char* launched = std::getenv("OMPI_COMM_WORLD_SIZE");
    if (tool.uses_ranks && !common.mpi && launched && parse_integer(launched) > 1)
        log.warn("without --mpi, each process that mpirun has started does all the work by itself");
    const store::Output output(common.output, content, inputs);
    std::optional<Checkpointer> checkpointer;
    if (checkpointing) checkpointer.emplace(common.checkpoint, tool, version, inputs, output, log);
    run({tool, given, output, log, version, checkpointer ? &*checkpointer : nullptr});
}

}  // namespace

int run_tool(Tool tool, const char* manual, const Strings& words,
             Callback<void(const Context&)> run) {
    handle_signals();
    Log log(tool.name);
    int status = 1;
    std::string message;
    try {
        parse_and_run(tool, manual, words, run, log);
        status = 0;
    } catch (const ranks::PeerFailed& failure) {
        return failure.status;
    } catch (const UsageError& error) {
        message = error.what();
        status = 2;
    } catch (const std::bad_alloc&) {
        message = "out of memory";
    } catch (const std::exception& error) {
        message = error.what();
    }
    return ranks::finish(status, [&] { log.print(message); });
}

}  // namespace latent::cli
