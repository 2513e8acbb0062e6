#include "cli/runtime/main.hpp"
#include "cli/reports.hpp"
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
    auto tool =
        cli::Tool("latent-score", "compare results with known labels or factors")
            .output(store::Content::text)
            .option("truth NAME", args.score.truth,
                    "the entry of `/rows` that holds the true classes")
            .option("predicted NAME", args.score.predicted,
                    "the entry that holds the results; by default `prediction` after "
                    "zsl-predict(1) or where there is no `cluster`, and else `cluster`")
            .flag("per-class", args.score.per_class, "also give the accuracy of each class")
            .flag("confusion", args.score.confusion,
                  "also count the rows for each pair of class and result")
            .option("factors NAME,NAME,...", args.factors,
                    "score the embedding against these entries, the true factors of the rows")
            .seed(args.seed)
            .check([](cli::Given& given) {
                if (given("factors")) {
                    given.refuse({"truth", "predicted", "per-class", "confusion"},
                                 "with --factors");
                } else {
                    given.refuse({"seed"}, "without --factors");
                }
            })
            .paragraph(
                "Measures how well the results in a file agree with its labels. An entry with "
                "`prediction` in its name holds classes, which are right if they are spelled as "
                "the label is. Any other holds clusters, whose names do not matter.")
            .paragraph(
                "Labels and results may be numbers or text, and need not be equally many. Rows "
                "where either is empty or NaN are left out. Classes times clusters may be up to 25 "
                "million.")
            .paragraph(
                "Rows that `gmm-fit --known` pinned to their label are left out too, as they are "
                "right by construction. The entry `cluster_pinned` marks them. To score a model on "
                "labelled rows, give them to latent-apply(1).")
            .reads("A latent-h5(5) file, or a text table with the two as columns.")
            .writes("Lines of key, tab and value. For clusters:")
            .writes(
                "`cluster_accuracy`: The share of rows, from 0 to 1, that are right under the best "
                "one-to-one matching of clusters to classes. The rows of a cluster that is left "
                "without a class are wrong, so more clusters do not raise it as they raise purity.")
            .writes(
                "`nmi`: Mutual information, divided by the arithmetic mean of the two entropies.")
            .writes(
                "`ari`: The adjusted Rand index: 1 for equal partitions, and about 0 for unrelated "
                "ones.")
            .writes("`rows, classes, clusters`: What was compared.")
            .writes(
                "For predictions, where those keys that need the model are left out if the file "
                "has none:")
            .writes(
                "`candidates, candidate_classes`: Which classes could be predicted, `all`, "
                "`unseen` or `seen`, and how many. Figures are comparable only if these agree.")
            .writes("`accuracy`: The share of rows that are right, from 0 to 1.")
            .writes(
                "`per_class_accuracy`: That share for each true class, averaged over the classes. "
                "It is what the zero-shot literature reports.")
            .writes(
                "`top_N_accuracy, top_N_per_class_accuracy`: After `zsl-predict --top N`, the same "
                "where any of a row's N answers may be the right one.")
            .writes(
                "`seen_accuracy, unseen_accuracy, harmonic_mean`: If classes of both kinds occur: "
                "the per-class accuracy of each kind, and 2su/(s + u), which is 0 if either is.")
            .writes("`rows, classes`: What was compared.")
            .writes("For both, after `gmm-fit --known`:")
            .writes("`pinned_rows`: The rows that were left out for being pinned.")
            .writes(
                "With `--factors`, each from 0 to 1 and averaged over the factors. The codes are "
                "the embedding's means, or else the file's data.")
            .writes(
                "`mig, mig/FACTOR`: The mutual information gap: how much more the best code tells "
                "of a factor than the second best, as a share of the factor's entropy. Each code "
                "is cut into 20 bins of equal width, as Locatello and others do; figures by Chen's "
                "method are not comparable. So is a factor with more than 100 values.")
            .writes(
                "`sap`: The same gap in squared correlation, or for a factor that is text in the "
                "per-class accuracy of the nearest class mean.")
            .writes(
                "`factor_vae_score`: Of 64 rows that share a value of one factor, the code that "
                "varies least for its size is a vote for that factor. This is the share of 5,000 "
                "votes that agree with the majority of 10,000 others. Codes with a deviation below "
                "0.05 are left out. It needs two factors.")
            .writes("On request, with any slash in a name written as %2F:")
            .writes("`class_accuracy/CLASS, class_rows/CLASS`: For each true class.")
            .writes(
                "`confusion/CLASS/RESULT`: The rows of that class with that result, unless there "
                "are none.")
            .example("gmm-fit -k 3 iris.csv | latent-score --truth Species",
                     "Compare a mixture's clusters with the species.")
            .example(
                "vae-train iris.csv | gmm-fit -k 3 | gmm-fit -k 3 --covariance diag |\n    "
                "latent-score --truth previous_cluster",
                "Compare two clusterings of one embedding.")
            .example("zsl-predict -m zsl.h5 test.h5 | latent-score --confusion | grep ^confusion",
                     "See which classes are taken for which.")
            .example(
                "latent-synth sprites -n 500 --size 8 | vae-train --epochs 20 |\n    latent-score "
                "--factors shape,scale,angle,x,y",
                "See whether each factor has a latent unit of its own.")
            .example(
                "for k in 3 5; do for seed in 1 2 3; do\n    gmm-fit -k $k --seed $seed iris.csv "
                "-o run-$k-$seed.h5\ndone; done\nlatent-score --truth Species --group-by "
                "components run-*.h5",
                "Compare two settings over three seeds.")
            .reference(
                "F. Locatello and others, Challenging common assumptions in the unsupervised "
                "learning of disentangled representations, ICML 2019.")
            .reference(
                "H. W. Kuhn, The Hungarian method for the assignment problem, Naval Research "
                "Logistics Quarterly 2, 1955.")
            .reference(
                "L. Hubert and P. Arabie, Comparing partitions, Journal of Classification 2, 1985.")
            .see_also({"gmm-fit", "latent-import", "latent-info", "zsl-predict"});
    return with_reports(tool, args.reports);
}

cli::Finding measure(const std::string& name, const Arguments& args, const cli::Context& context) {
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
    if (score.predicted.empty()) score.predicted = usual_result(input);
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
