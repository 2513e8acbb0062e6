#include "cli/runtime/main.hpp"

#include <unistd.h>

#include "base/log.hpp"
#include "base/memory_budget.hpp"
#include "base/signals.hpp"
#include "cli/declare/manual.hpp"
#include "cli/declare/parser.hpp"
#include "cli/runtime/agreement.hpp"
#include "cli/runtime/checkpointer.hpp"
#include "cli/runtime/resources.hpp"
#include "math/linear_algebra.hpp"
#include "math/matmul.hpp"
#include "parallel/parallel_for.hpp"
#include "store/hdf5/hdf5.hpp"
#include "store/io/input.hpp"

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
    Size memory;
    bool mpi = false;
    CheckpointOptions checkpoint;
    std::string config;
    bool quiet = false;
    bool verbose = false;
    Page page = Page::man;
    bool help = false;
    bool version = false;

    void declare(Tool& tool) {
        const std::size_t first = tool.options.size();
        if (tool.keeps_checkpoints) {
            tool.option("checkpoint FILE", checkpoint.path,
                        "save the work here as it goes, and resume from here if the file exists; "
                        "needs `-o`. See latent-jobs(7)")
                .option("checkpoint-every SECONDS", checkpoint.every, "how often to save it")
                .option("time-limit TIME", checkpoint.time_limit,
                        "save it and exit with status 75 after this long, as on SIGTERM, SIGUSR1 "
                        "and SIGINT; in seconds, or such as 30m, 2h or 1:30:00");
        }
        if (tool.uses_ranks)
            tool.flag("mpi", mpi,
                      "share the work among the ranks that mpirun or srun has started; see "
                      "latent-jobs(7)");
        tool.option("output,o FILE", output, "write to this file, not to standard output")
            .option("threads N", threads,
                    "threads to use; by default as many as the affinity mask, the cgroup quota, "
                    "SLURM_CPUS_PER_TASK and OMP_NUM_THREADS all allow",
                    between(1, 1024))
            .option("memory SIZE", memory,
                    "memory to plan for, such as 256M or 4G; a table that would take more than "
                    "half of it is streamed. By default what is free, within the limits of the "
                    "cgroup and of Slurm")
            .file("config FILE", config,
                  "read options from lines of `name = value`; the command line wins")
            .flag("quiet,q", quiet, "print errors only", "verbose")
            .flag("verbose,v", verbose, "print more about the work", "quiet")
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
std::optional<std::string> requested_text(const Tool& tool, const char* manual,
                                          const CommandLine& line) {
    if (line.find("help")) return help_text(tool, ManualText::parse(manual));
    if (line.find("version")) return version_text(tool);
    const auto name = line.find("print");
    if (!name) return {};
    const auto page = parse_choice<Page>(*name);
    if (!page) throw UsageError("--print takes one of {}", join(names(Page{}), ", "));
    if (page == Page::man) return man_page(tool, ManualText::parse(manual), version, release_date);
    return page == Page::bash ? bash_completion(tool) : zsh_completion(tool);
}

Strings files_read(const Tool& tool) {
    Strings files = tool.operands ? tool.operands->values() : Strings();
    if (tool.operands && !tool.operands->words.empty()) files.erase(files.begin());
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

void parse_and_run(Tool& tool, const char* manual, const Strings& words,
                   Callback<void(const Context&)> run, Log& log) {
    Common common;
    common.declare(tool);
    // At once, so that only one rank complains of wrong usage; and a stop may come meanwhile.
    const auto is_said = [&](std::string_view option) {
        return std::ranges::any_of(
            words, [&](std::string_view word) { return word.substr(0, word.find('=')) == option; });
    };
    if (is_said("--checkpoint")) stop_on_signals();
    if (tool.uses_ranks && is_said("--mpi") && !is_said("--help")) ranks::start();

    choose_instructions();
    const CommandLine line(tool, words);
    if (const auto text = requested_text(tool, manual, line)) {
        within("cannot write standard output", [&] { store::File(STDOUT_FILENO).write(*text); });
        return;
    }
    Given given = apply(tool, line);
    const bool keeping = !common.checkpoint.path.empty();
    if (keeping) stop_on_signals();
    if (common.mpi) ranks::start();
    if (!keeping) given.refuse({"checkpoint-every", "time-limit"}, "without --checkpoint");
    if (common.quiet && common.verbose) given.refuse({"verbose"}, "with --quiet");
    if (common.verbose) log.set_verbosity(Verbosity::verbose);
    if (common.quiet || !ranks::is_root()) log.set_verbosity(Verbosity::quiet);
    claim_resources(common.threads, common.memory);
    log.detail(
        fmt::format("using {}{} and up to {} of memory",
                    ranks::count() > 1 ? counted(ranks::count(), "rank") + ", each with " : "",
                    counted(thread_count(), "thread"), describe_bytes(memory_budget())));

    const auto content = tool.content(common.output);
    const Strings inputs = files_read(tool);
    if (common.output.empty() &&
        (keeping || (ranks::count() > 1 && content == store::Content::binary)))
        throw UsageError("{} needs -o FILE", keeping ? "--checkpoint" : "--mpi");
    require_agreement(tool, inputs);
    const char* launched = std::getenv("OMPI_COMM_WORLD_SIZE");
    if (tool.uses_ranks && !common.mpi && launched && parse_integer(launched) > 1)
        log.warn("without --mpi, each process that mpirun has started does all the work by itself");
    const store::Output output(common.output, content, inputs);
    std::optional<Checkpointer> checkpointer;
    if (keeping) checkpointer.emplace(common.checkpoint, tool, version, inputs, output, log);
    run({tool, given, output, log, version, checkpointer ? &*checkpointer : nullptr});
}

}  // namespace

int run_tool(Tool tool, const char* manual, const Strings& words,
             Callback<void(const Context&)> run) {
    handle_signals();
    Log log(tool.name);
    int status = 1;
    std::string complaint;
    try {
        parse_and_run(tool, manual, words, run, log);
        status = 0;
    } catch (const ranks::PeerFailed& failed) {
        return failed.status;
    } catch (const UsageError& error) {
        complaint = error.what();
        status = 2;
    } catch (const std::bad_alloc&) {
        complaint = "out of memory";
    } catch (const std::exception& error) {
        complaint = error.what();
    }
    return ranks::finish(status, [&] { log.print(complaint); });
}

}  // namespace latent::cli
