#include <unistd.h>

#include "base/phases.hpp"
#include "chain/posteriors.hpp"
#include "chain/results.hpp"
#include "cli/networks.hpp"
#include "cli/reports.hpp"
#include "cli/runtime/main.hpp"
#include "formats/read/read.hpp"
#include "preprocess/missing_values.hpp"
#include "report/decomposition.hpp"
#include "store/io/input.hpp"
#include "store/io/output_name.hpp"
#include "store/layout.hpp"
#include "table/views.hpp"
#include "vae/adaptation.hpp"

namespace {

using namespace latent;

enum class Format { text, json, h5 };
Strings names(Format /*tag*/) {
    return {"text", "json", "h5"};
}

struct Arguments {
    cli::ReportOptions reports;
    std::string model;
    std::string groups;
    elbo::Options measure;
    bool per_dimension = false;
    std::optional<Format> format;
};

void check(Arguments& args, cli::Given& given) {
    if (args.reports.json) {
        given.refuse({"format"}, "with --json");
        args.format = Format::json;
    }
    if (given("groups")) cli::parse_latent_spec("groups", args.groups, true);
}

cli::Tool declare(Arguments& args) {
    cli::Tool tool("elbo-decompose", "split a model's ELBO into its terms");
    tool.output([&args](const std::string& path) {
            args.format = args.format.value_or(path.ends_with(".h5")     ? Format::h5
                                               : path.ends_with(".json") ? Format::json
                                                                         : Format::text);
            if (args.format == Format::h5 && args.reports.wants_table())
                throw UsageError("runs are compared as text or JSON, not as HDF5");
            if (args.format == Format::h5) store::require_matching_extension(path, "h5");
            return args.format == Format::h5 ? store::Content::binary : store::Content::text;
        })
        .file("model,m MODEL", args.model,
              "the model; by default from standard input, if one is needed")
        .option("samples N", args.measure.samples, "Monte Carlo samples at which q(z) is evaluated",
                cli::between(10, 1e7))
        .option("importance-samples N", args.measure.importance_samples,
                "importance samples for a row's log-likelihood", cli::between(2, 1e7))
        .option("importance-rows N", args.measure.importance_rows,
                "random rows for which that is estimated", cli::at_least(2))
        .flag("per-dimension", args.per_dimension, "also give the terms of each latent variable")
        .option("groups N,N,...", args.groups,
                "sizes of the latent groups, in order; a categorical one is `categorical:K`")
        .option("format", args.format,
                "h5 has a row for each term; by default as the output's extension says")
        .seed(args.measure.seed)
        .on_ranks()
        .check([&args](cli::Given& given) { check(args, given); });
    return with_reports(tool, args.reports);
}

Decomposition from_embedding(store::Document& input, const Arguments& args,
                             const cli::Context& context, Progress& progress) {
    context.given.refuse({"importance-samples", "importance-rows"},
                         "to an embedding without its rows");
    input.data.reset();
    context.report_columns(input, input.table().schema);
    const RowSet nonempty(nonempty_rows(input.table(), false));
    for (Rows* rows : {&input.embedding, &input.embedding_logvar})
        *rows = with_rows(*rows, nonempty);
    context.progress.note(
        "measuring that embedding itself; to measure a model on rows, name it with -m, or -m - for "
        "a pipe");
    const auto posteriors = chain::load_posteriors(input, args.groups, context.progress);
    return {posteriors, nullptr, args.measure, args.per_dimension, progress};
}

Decomposition from_rows(const store::Document& source, store::Document& input,
                        const Arguments& args, const cli::Context& context, Progress& progress) {
    const Record& stage = chain::stage_to_continue(source, input, chain::vae_kinds());
    auto model = vae::Model::load(stage);
    formats::set_aside_covariates(input, model.covariates().names);
    input.history.insert(input.history.begin(), source.history.begin(), source.history.end());
    Rows rows = context.table_for(stage, input).values;
    return within(input.name, [&] {
        context.report_columns(input, model.schema());
        adapt_to_new_levels(model, rows, input.rows, context.progress);
        const RowSet nonempty(nonempty_rows({rows, model.schema()}, model.is_of_counts()));
        if (nonempty.size() == 0) throw Error("every row is empty");
        rows = context.cache_rows(with_rows(with_covariates(model, rows, input.rows), nonempty));
        model.check(*rows);
        const elbo::Decoder decoder{model, rows};
        const auto posteriors = chain::load_posteriors(&stage, vae::encode(model, *rows),
                                                       args.groups, context.progress);
        return Decomposition(posteriors, &decoder, args.measure, args.per_dimension, progress);
    });
}

store::Document read_piped_model(const std::string& input, const cli::Context& context) {
    if (store::Location(input).is_standard_input() || isatty(STDIN_FILENO) != 0)
        throw UsageError("{} has no /embedding and /embedding_logvar, so give its model with -m",
                         store::Location(input).describe());
    return within(input + " needs a model, from -m or a pipe", [&] { return context.read("-"); });
}

void run(Arguments& args, const cli::Context& context) {
    // Text may have to be read by the model's columns, and the model is read only if it is needed.
    std::optional<store::Document> source;
    if (!args.model.empty()) source = context.read(args.model);
    Phases phases(context.progress);
    Index inputs_left = std::ssize(args.reports.inputs);
    const auto measure = [&](const std::string& name) {
        const auto model = [&]() -> const store::Document& {
            return source ? *source : source.emplace(read_piped_model(name, context));
        };
        const auto expected_schema = [&] {
            return formats::expected_schema_of(
                model().stages.empty() ? Schema() : Schema::load(model().stages[0]));
        };
        auto input = formats::read_lazily(name, expected_schema, context.progress);
        const bool self_contained = args.model.empty() && input.embedding && input.embedding_logvar;
        Progress& progress = phases.next_of(inputs_left--);
        const auto terms = self_contained ? from_embedding(input, args, context, progress)
                                          : from_rows(model(), input, args, context, progress);
        return std::pair(terms, input.history);
    };
    if (args.format == Format::h5) {
        const auto [terms, history] = measure(args.reports.inputs[0]);
        auto table = terms.table();
        table.history = history;
        context.record_history(table);
        return write_document(context.output, table);
    }
    args.reports.json = args.format == Format::json;
    write_reports(args.reports, context, [&](const std::string& name) {
        const auto [terms, history] = measure(name);
        return cli::InputReport{terms.report(), history};
    });
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
