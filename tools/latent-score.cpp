#include "cli/reports.hpp"
#include "cli/runtime/main.hpp"
#include "report/scores.hpp"

namespace {

using namespace latent;

struct Arguments {
    cli::ReportOptions reports;
    ScoreOptions score;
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
        .option("factors NAME,NAME,...", args.factors,
                "score the embedding against these entries, the true factors of the rows")
        .seed(args.seed)
        .check([](cli::Given& given) {
            if (given("factors")) {
                given.refuse({"truth", "predicted", "per-class", "confusion"}, "with --factors");
            } else {
                given.refuse({"seed"}, "without --factors");
            }
        });
    return with_reports(tool, args.reports);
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
