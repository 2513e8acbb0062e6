#include <unistd.h>

#include "base/phases.hpp"
#include "cli/measurement.hpp"
#include "cli/networks.hpp"
#include "cli/reports.hpp"
#include "cli/runtime/main.hpp"
#include "formats/read/read.hpp"
#include "store/io/input.hpp"
#include "store/io/output_name.hpp"
#include "store/layout.hpp"

namespace {

using namespace latent;

enum class Format { text, json, h5 };
Strings names(Format /*tag*/) {
    return {"text", "json", "h5"};
}

struct Arguments {
    cli::ReportOptions reports;
    Strings models;
    cli::MeasureOptions measure;
    std::optional<Format> format;
};

void check(Arguments& args, cli::Given& given) {
    if (args.reports.json) {
        given.refuse({"format"}, "with --json");
        args.format = Format::json;
    }
    if (args.models.size() > 1 && args.reports.inputs.size() > 1)
        throw UsageError("several models are compared on one INPUT; give -m before each model");
    if (given("groups")) cli::parse_latent_spec("groups", args.measure.groups, true);
}

cli::Tool declare(Arguments& args) {
    cli::Tool tool("elbo-decompose", "split a model's ELBO into its terms");
    tool.output([&args](const std::string& path) {
            args.format = args.format.value_or(path.ends_with(".h5")     ? Format::h5
                                               : path.ends_with(".json") ? Format::json
                                                                         : Format::text);
            if (args.format == Format::h5 && (args.reports.wants_table() || args.models.size() > 1))
                throw UsageError("runs are compared as text or JSON, not as HDF5");
            if (args.format == Format::h5) store::require_matching_extension(path, "h5");
            return args.format == Format::h5 ? store::Content::binary : store::Content::text;
        })
        .files("model,m MODEL", args.models,
               "the model; by default from standard input, if one is needed; repeat to compare")
        .option("samples N", args.measure.elbo.samples,
                "Monte Carlo samples at which q(z) is evaluated", cli::between(10, 1e7))
        .option("importance-samples N", args.measure.elbo.importance_samples,
                "importance samples for a row's log-likelihood", cli::between(2, 1e7))
        .option("importance-rows N", args.measure.elbo.importance_rows,
                "random rows for which that is estimated", cli::at_least(2))
        .flag("per-dimension", args.measure.per_dimension,
              "also give the terms of each latent variable")
        .option("groups N,N,...", args.measure.groups,
                "sizes of the latent groups, in order; a categorical one is `categorical:K`")
        .option("format", args.format,
                "h5 has a row for each term; by default as the output's extension says")
        .seed(args.measure.elbo.seed)
        .on_ranks()
        .check([&args](cli::Given& given) { check(args, given); });
    return with_reports(tool, args.reports);
}

store::Document read_piped_model(const std::string& input, const cli::Context& context) {
    if (store::Location(input).is_standard_input() || isatty(STDIN_FILENO) != 0)
        throw UsageError("{} has no /embedding and /embedding_logvar, so give its model with -m",
                         store::Location(input).describe());
    return within(input + " needs a model, from -m or a pipe", [&] { return context.read("-"); });
}

/// A table with a row for each model, and its differences from the first.
void compare_models(const Arguments& args, const cli::Context& context) {
    cli::ReportOptions by_model = args.reports;
    by_model.inputs = args.models;
    Phases phases(context.progress);
    Index models_left = std::ssize(args.models);
    std::optional<store::Document> input;  // read once, since it may be a pipe
    std::optional<cli::Measurement> first;
    write_reports(by_model, context, [&](const std::string& name) {
        const auto source = context.read(name);
        const auto expected = formats::expected_schema_of(source.model_schema());
        if (!input) input = context.read(args.reports.inputs[0], expected);
        store::Document rows = *input;
        rows.restore_columns(expected.features);
        context.progress.note("the model is " + source.name);
        const cli::Measurement own = within("-m " + name, [&] {
            return measure_rows(source, rows, args.measure, context, phases.next_of(models_left--));
        });
        if (!first) first = own;
        if (own.observed == first->observed)
            return cli::InputReport{own.terms.report_against(first->terms), own.history};
        context.progress.warn(
            fmt::format("{} and {} differ in their columns, their kinds of likelihood or the rows "
                        "that they find empty, so no differences are given",
                        args.models[0], name));
        return cli::InputReport{own.terms.report(), own.history};
    });
}

void run(Arguments& args, const cli::Context& context) {
    args.reports.json = args.format == Format::json;
    if (args.models.size() > 1) return compare_models(args, context);
    // Text may have to be read by the model's columns, and the model is read only if it is needed.
    std::optional<store::Document> source;
    if (!args.models.empty()) source = context.read(args.models[0]);
    Phases phases(context.progress);
    Index inputs_left = std::ssize(args.reports.inputs);
    const auto measure = [&](const std::string& name) {
        const auto model = [&]() -> const store::Document& {
            return source ? *source : source.emplace(read_piped_model(name, context));
        };
        const auto expected_schema = [&] {
            return formats::expected_schema_of(model().model_schema());
        };
        auto input = formats::read_lazily(name, expected_schema, context.progress);
        const bool self_contained =
            args.models.empty() && input.embedding && input.embedding_logvar;
        Progress& progress = phases.next_of(inputs_left--);
        return self_contained
                   ? measure_embedding(input, args.measure, context, progress)
                   : measure_rows(model(), std::move(input), args.measure, context, progress);
    };
    if (args.format == Format::h5) {
        const cli::Measurement measured = measure(args.reports.inputs[0]);
        auto table = measured.terms.table();
        table.history = measured.history;
        context.record_history(table);
        return write_document(context.output, table);
    }
    write_reports(args.reports, context, [&](const std::string& name) {
        const cli::Measurement measured = measure(name);
        return cli::InputReport{measured.terms.report(), measured.history};
    });
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
