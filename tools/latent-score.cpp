#include "cli/reports.hpp"
#include "cli/runtime/main.hpp"
#include "report/agreement.hpp"
#include "report/evaluation.hpp"

namespace {

using namespace latent;

struct Arguments {
    cli::ReportOptions reports;
    EvaluationOptions options;
    std::string data;
};

cli::Tool declare(Arguments& args) {
    ScoreOptions& score = args.options.score;
    cli::Tool tool("latent-score", "say how good results are, with or without labels");
    tool.output(store::Content::text)
        .option("truth NAME", score.truth, "the entry of `/rows` that holds the true classes")
        .option("predicted NAME", score.predicted,
                "the entry that holds the results; by default those of the last stage")
        .file("data TABLE", args.data, "measure the silhouette in this table of the same rows")
        .flag("per-class", score.per_class, "give the F1, accuracy and rows of every class")
        .flag("confusion", score.confusion, "also count the rows for each pair of class and result")
        .option("batch NAME", args.options.batch,
                "also score how well the embedding mixes the batches in this entry")
        .option("factors NAME,NAME,...", args.options.factors,
                "score the embedding against these entries, the true factors of the rows")
        .seed(args.options.separation.seed)
        .check([&args](cli::Given& given) {
            if (given("factors"))
                given.refuse({"truth", "predicted", "data", "per-class", "confusion", "batch"},
                             "with --factors");
            args.options.needs_labels = given("truth") || given("per-class") || given("confusion");
        });
    return with_reports(tool, args.reports);
}

void run(Arguments& args, const cli::Context& context) {
    EvaluationOptions& options = args.options;
    const formats::ExpectedSchema expected{.set_aside = options.entries()};
    if (!args.data.empty()) options.separation.data = context.read(args.data, expected);
    if (args.reports.wants_table()) options.score.most_listed_classes = 0;
    const bool compares_results = args.reports.inputs.size() > 1 && options.factors.empty();
    RunAgreement agreement;
    write_reports(args.reports, context, [&](const std::string& name) {
        const auto input = context.read(name, expected);
        cli::InputReport made{evaluate(input, options, context.progress), input.history};
        if (compares_results)
            made.agreements = agreement.add(input, options.results_in(input), context.progress);
        return made;
    });
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
