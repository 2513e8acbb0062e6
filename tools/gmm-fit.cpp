#include "base/phases.hpp"
#include "chain/results.hpp"
#include "cli/mixtures.hpp"
#include "cli/runtime/main.hpp"
#include "gmm/auxiliary_models.hpp"
#include "gmm/disclosure.hpp"
#include "gmm/fit_report.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::string from;
    Strings categorical;
    std::string weights;
    std::string known;
    cli::CandidateList<Index> components{{}, "auto"};
    cli::CandidateList<gmm::Covariance> covariance;
    cli::MergeOption merge;
    cli::TransformOption transform;
    std::optional<gmm::Criterion> criterion;
    gmm::FitOptions fit;
    chain::ResultOptions results;
};

/// The defaults that depend on whether a model is named, and on whether K is.
void resolve(Arguments& args, const cli::Given& given) {
    gmm::FitOptions& fit = args.fit;
    fit.components = args.components.values;
    fit.models = args.covariance.values;
    fit.automatic = !given("covariance");
    const bool merges = given("from") || (fit.automatic && fit.components.empty());
    if (!given("merge")) parse(merges ? "auto" : "none", {}, args.merge);
    if (!given("transform")) parse(fit.automatic ? "auto" : "none", {}, args.transform);
    const bool same_k = fit.automatic && fit.components.size() == 1;
    fit.criterion = args.criterion.value_or(same_k ? gmm::Criterion::icl : gmm::Criterion::bic);
    fit.prefers_classifier = fit.automatic && given("known") && !args.criterion;
    if (!fit.prefers_classifier) args.criterion = fit.criterion;  // for /history
    fit.merge = args.merge.value;
    fit.transform = args.transform.value;
}

void check(Arguments& args, cli::Given& given) {
    const bool one_size = given("from") || args.components.values.size() == 1;
    if (given("from")) {
        given.refuse(
            {"categorical", "components", "init", "restarts", "moves", "seed", "transform"},
            "with --from");
        if (given("covariance") && args.covariance.values.size() != 1)
            throw UsageError("--covariance must name one model with --from");
    }
    if (given("from") || (one_size && args.covariance.values.size() == 1))
        given.refuse({"criterion"}, "with only one candidate to choose from");
    if (args.fit.search.tolerance == 0) given.refuse({"moves"}, "with --tol 0");
    if (given("model-only")) given.refuse({"probabilities"}, "with --model-only");
    if (args.fit.search.max_iterations == 0 && !given("from"))
        given.refuse({"model-only"}, "with --max-iter 0, as a start may have rows for means");
    if (given("weights") && args.weights == args.known)
        throw UsageError("--weights and --known name the same column");
    if (!args.components.values.empty() && args.merge.value.clusters > args.components.values[0])
        throw UsageError("--merge cannot make more clusters than -k has components");
    resolve(args, given);
}

cli::Tool declare(Arguments& args) {
    gmm::SearchOptions& search = args.fit.search;
    return cli::Tool("gmm-fit", "cluster rows with a Gaussian mixture")
        .input(args.input)
        .output(store::Content::binary)
        .categorical(args.categorical)
        .option("components,k K", args.components,
                "number of components, or candidates such as 1..9 or 2,4,8", cli::between(1, 1e9))
        .option("covariance MODEL", args.covariance,
                "fit this model, or the best of a list or of all (auto), by maximum likelihood")
        .option("merge K|auto|none", args.merge,
                "group the components into K clusters; by default auto without `-k` and "
                "`--covariance`, else none",
                cli::between(1, 1e9))
        .option("transform auto|none|log|arcsinh:C", args.transform,
                "of the continuous columns; by default auto, or none with `--covariance`")
        .option("criterion", args.criterion,
                "for model selection; by default icl with one `-k` and no `--covariance`, else bic")
        .option("weights NAME", args.weights, "the column of sample weights")
        .option("known NAME", args.known, "the column of labels, empty for unlabelled rows")
        .flag("noise", args.fit.noise, "add a uniform component for outliers, which get cluster -1")
        .file("from MODEL", args.from, "warm-start from the mixture in this file, with no search")
        .option("restarts N", search.restarts, "number of starts; by default 2 to 40",
                cli::between(1, 1e4))
        .option("init", search.init,
                "k-means in several metrics, on standardised columns, or random rows")
        .option("moves N", search.moves,
                "number of split and merge moves; by default while they help", cli::between(0, 1e9))
        .option("max-iter N", search.max_iterations, "iteration limit of one EM run",
                cli::between(0, 1e9))
        .option(
            "tol X", search.tolerance,
            "log-likelihood tolerance per row; with `--covariance` by default 1e-8, or 1e-6 from "
            "50,000 rows; 0 runs plain EM to `--max-iter`",
            cli::at_least(0))
        .flag("probabilities", args.results.probabilities, "also write each cluster's probability")
        .flag("model-only", args.results.model_only,
              "write nothing about single rows; see latent-tools(7)")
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
    if (start) {
        args.fit.from = gmm::Model::load(*start);
        args.fit.automatic = args.fit.automatic && args.fit.from->automatic;
    }
    args.fit.is_embedding = !input.data && input.embedding;
    const gmm::FitOptions& options = args.fit;
    auto supervision =
        cli::take_supervision(input, args.weights, args.known, options.from, context.progress);
    Table table =
        start ? context.table_for(*start, input)
              : context.table_to_fit(input, formats::Coding::codes, {args.weights, args.known});
    context.report_columns(input, table.schema);
    table.values = context.cache_rows(table.values);
    const auto others = [&]() -> cli::Context::Inputs {
        const auto& [weights, labels] = supervision.rows;
        return {{"weights", {{}, {{"weights", weights}}}},
                {"labels", {{}, {{"labels", labels}, {"classes", Array::of(supervision.classes)}}}},
                {"models of --from", options.from ? options.from->save() : Record()}};
    };
    Phases phases(context.progress);
    Progress& fitting = phases.next(cli::share_of_fit);
    std::optional<gmm::TrainingRows> training;  // it may hold a copy of the rows
    Record stage = context.fit(input, table, others, [&] {
        const gmm::Fit fit = gmm::fit(training.emplace(table, supervision), options, fitting);
        report_fit(fit, options, fitting);
        return save_fit(fit, options);
    });
    if (args.results.model_only) {
        training.reset();
        if (const auto safe = without_exposed_rows(gmm::Model::load(stage), table, supervision,
                                                   options, context.progress)) {
            stage = safe->save(stage, options);
            supervision = safe->supervision;
        }
    }
    if (!training) training.emplace(table, supervision);
    gmm::add_auxiliary_models(stage, *training, {options.search.seed, args.results.model_only});
    training.reset();
    chain::ResultOptions results = args.results;
    results.supervision = supervision.rows;
    chain::write_fitted(context.output, input, table, stage, results, phases.next(1));
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
