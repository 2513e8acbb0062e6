#include "base/phases.hpp"
#include "chain/results.hpp"
#include "cli/mixtures.hpp"
#include "cli/runtime/main.hpp"
#include "gmm/disclosure.hpp"
#include "gmm/fit_report.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::string from;
    std::string weights;
    std::string known;
    cli::ComponentList components;
    cli::CovarianceList covariance;
    gmm::FitOptions fit;
    chain::ResultOptions results;
};

void check(Arguments& args, cli::Given& given) {
    const bool one_size = given("from") || args.components.values.size() == 1;
    if (given("from")) {
        given.refuse({"components", "init", "restarts", "moves", "seed"}, "with --from");
        if (given("covariance") && args.covariance.values.size() != 1)
            throw UsageError("--covariance must name one model with --from");
    } else if (!given("covariance")) {
        parse(one_size ? "full" : "auto", {}, args.covariance);
    }
    if (given("from") || (one_size && args.covariance.values.size() == 1))
        given.refuse({"criterion"}, "with only one candidate to choose from");
    if (args.fit.search.tolerance == 0) given.refuse({"moves"}, "with --tol 0");
    if (given("model-only")) given.refuse({"probabilities"}, "with --model-only");
    if (args.fit.search.max_iterations == 0 && !given("from"))
        given.refuse({"model-only"}, "with --max-iter 0, as a start may have rows for means");
    if (given("weights") && args.weights == args.known)
        throw UsageError("--weights and --known name the same column");
    args.fit.components = args.components.values;
    args.fit.models = args.covariance.values;
}

cli::Tool declare(Arguments& args) {
    gmm::SearchOptions& search = args.fit.search;
    return cli::Tool("gmm-fit", "fit a Gaussian mixture by expectation-maximisation")
        .input(args.input)
        .output(store::Content::binary)
        .option("components,k K", args.components,
                "number of components, or those to choose among, as 1..9 or 2,4,8",
                cli::between(1, 1e9))
        .option("covariance MODEL", args.covariance,
                "full, tied, diag, spherical, one of mclust's fourteen models, a list of these to "
                "choose among, or auto for all; by default full if `-k` is one number, and "
                "otherwise auto")
        .option("criterion", args.fit.criterion, "what chooses among the candidates")
        .option("weights NAME", args.weights, "the column that says how often each row counts")
        .option("known NAME", args.known,
                "a column of labels, empty where none is known; each label gets a component, and "
                "its rows stay there")
        .flag("noise", args.fit.noise, "add a uniform component for outliers, which get cluster -1")
        .file("from MODEL", args.from, "continue from the mixture in this file, as the only start")
        .option("restarts N", search.restarts,
                "number of starts; by default up to 40, and fewer where they cost much",
                cli::between(1, 1e4))
        .option("init", search.init,
                "start from k-means in several metrics by turns, from k-means in standardised "
                "units, or from random rows")
        .option("moves N", search.moves,
                "number of attempts to improve the best start by moving components; by default "
                "they go on while they pay",
                cli::between(0, 1e9))
        .option("max-iter N", search.max_iterations, "most iterations in one run of EM",
                cli::between(0, 1e9))
        .option("tol X", search.tolerance,
                "stop when less log-likelihood than this is left to gain per row: by default 1e-8, "
                "or 1e-6 for a table of 50,000 rows or more. 0 runs exactly `--max-iter` plain EM "
                "iterations on all rows, from one start or `--restarts`",
                cli::at_least(0))
        .flag("probabilities", args.results.probabilities,
              "also write each row's probability for every component")
        .flag("model-only", args.results.model_only,
              "write only the model, and nothing that tells of a single row; see latent-tools(7)")
        .seed(search.seed)
        .resumable()
        .on_ranks()
        .check([&args](cli::Given& given) { check(args, given); });
}

void run(Arguments& args, const cli::Context& context) {
    const auto earlier = args.from.empty() ? store::Document() : context.read(args.from);
    auto input = context.read_for(earlier, args.input, {args.weights, args.known});
    const Record* start =
        args.from.empty() ? nullptr : &chain::stage_to_continue(earlier, input, {"gmm"});
    if (start) args.fit.from = gmm::Model::load(*start);
    auto supervision =
        cli::take_supervision(input, args.weights, args.known, args.fit.from, context.progress);
    Table table = start ? context.table_for(*start, input) : input.table();
    context.report_columns(input, table.schema);
    table.values = context.cache_rows(table.values);
    const auto others = [&] { return cli::inputs_of(supervision, args.fit.from); };
    Phases phases(context.progress);
    Progress& fitting = phases.next(share_of_fit);
    Record stage = context.fit(input, table, others, [&] {
        return save_fit(gmm::fit(table, supervision, args.fit, fitting), args.fit);
    });
    if (args.results.model_only)
        stage = without_exposed_rows(stage, table, supervision, args.fit, context.progress);
    args.results.supervision = supervision.rows;
    chain::write_fitted(context.output, input, table, stage, args.results, phases.next(1));
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
