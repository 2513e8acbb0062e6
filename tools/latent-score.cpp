#include "cli/reports.hpp"
#include "cli/runtime/main.hpp"
#include "report/batches.hpp"
#include "report/scores.hpp"

namespace {

using namespace latent;

struct Arguments {
    cli::ReportOptions reports;
    ScoreOptions score;
    std::string batch;
    Strings factors;
    Index seed = 0;
};

cli::Tool declare(Arguments& args) {
    cli::Tool tool("latent-score", "compare results with known labels or factors");
    tool.output(store::Content::text)
        .option("truth NAME", args.score.truth, "the entry of `/rows` that holds the true classes")
        .option("predicted NAME", args.score.predicted,
                "the entry that holds the results; by default those of the last stage")
        .flag("per-class", args.score.per_class, "also give the accuracy of each class")
        .flag("confusion", args.score.confusion,
              "also count the rows for each pair of class and result")
        .option("batch NAME", args.batch,
                "also score how well the embedding mixes the batches in this entry")
        .option("factors NAME,NAME,...", args.factors,
                "score the embedding against these entries, the true factors of the rows")
        .seed(args.seed)
        .check([](cli::Given& given) {
            if (given("factors")) {
                given.refuse({"truth", "predicted", "per-class", "confusion", "batch"},
                             "with --factors");
            } else {
                given.refuse({"seed"}, "without --factors");
            }
        });
    return with_reports(tool, args.reports);
}

/// With --batch, a file need not have labels or results, unless an option asks for them.
Report report_with_batches(const store::Document& input, const ScoreOptions& score,
                           const std::string& batch, const cli::Context& context) {
    cli::Given& given = context.given;
    const bool labelled = given("truth") || (input.rows.find(score.truth) && score.truth != batch);
    const Report mixing =
        report_batch_mixing(input, batch, labelled ? score.truth : "", context.progress);
    const bool compared = given("predicted") || score.per_class || score.confusion ||
                          (labelled && input.rows.find(score.predicted));
    Report report = compared ? report_scores(input, score, context.progress) : Report();
    std::ranges::copy(mixing.entries, std::back_inserter(report.entries));
    return report;
}

cli::InputReport measure(const std::string& name, const Arguments& args,
                         const cli::Context& context) {
    if (!args.factors.empty()) {
        const auto input = context.read(name, {.set_aside = args.factors});
        return {report_disentanglement(input, args.factors, args.seed, context.progress),
                input.history};
    }
    ScoreOptions score = args.score;
    const Strings results =
        score.predicted.empty() ? Strings{"cluster", "prediction"} : Strings{score.predicted};
    const auto input = context.read(
        name, {.set_aside = {score.truth, results.front(), results.back(), "cluster_pinned"}});
    if (score.predicted.empty()) score.predicted = default_result(input);
    if (!is_prediction(score.predicted))
        context.given.refuse({"per-class"}, "to clusters, which have no names");
    if (!args.batch.empty())
        return {report_with_batches(input, score, args.batch, context), input.history};
    return {report_scores(input, score, context.progress), input.history};
}

void run(Arguments& args, const cli::Context& context) {
    write_reports(args.reports, context,
                  [&](const std::string& name) { return measure(name, args, context); });
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
