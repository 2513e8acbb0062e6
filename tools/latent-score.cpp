#include "cli/main.hpp"
#include "metrics/clustering.hpp"
#include "report/report.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::string truth = "label";
    std::string predicted = "cluster";
    bool json = false;
};

cli::Tool declare(Arguments& args) {
    return cli::Tool("latent-score", "compare clusters with known labels")
        .input(args.input)
        .output(store::Content::text)
        .option("truth NAME", args.truth, "the entry of `/rows` that holds the true classes")
        .option("predicted NAME", args.predicted, "the entry that holds the clusters")
        .flag("json", args.json, "write a JSON object")
        .paragraph("Measures how well the clusters of a file agree with its labels.")
        .paragraph(
            "Classes and clusters may be numbers or text, and need not be equally many. Rows where "
            "either is empty or NaN are left out. Classes times clusters may be up to 25 million.")
        .reads("A latent-h5(5) file, or a text table with the two as columns.")
        .writes("Lines of key, tab and value.")
        .writes(
            "`cluster_accuracy`: The share of rows, from 0 to 1, that are right under the best "
            "one-to-one matching of clusters to classes. The rows of a cluster that is left "
            "without a class are wrong, so more clusters do not raise it as they raise purity.")
        .writes("`nmi`: Mutual information, divided by the arithmetic mean of the two entropies.")
        .writes(
            "`ari`: The adjusted Rand index: 1 for equal partitions, and about 0 for unrelated "
            "ones.")
        .writes("`rows, classes, clusters`: What was compared.")
        .example("gmm-fit -k 3 iris.csv | latent-score --truth Species",
                 "Compare a mixture's clusters with the species.")
        .example(
            "vae-train iris.csv | gmm-fit -k 3 | gmm-fit -k 3 --covariance diag |\n    "
            "latent-score --truth previous_cluster",
            "Compare two clusterings of one embedding.")
        .reference(
            "H. W. Kuhn, The Hungarian method for the assignment problem, Naval Research Logistics "
            "Quarterly 2, 1955.")
        .reference(
            "L. Hubert and P. Arabie, Comparing partitions, Journal of Classification 2, 1985.")
        .see_also({"gmm-fit", "latent-import", "latent-info"});
}

Rows find_entry(const store::Document& document, const std::string& name, std::string_view option) {
    if (Rows values = document.rows.find(name)) return values;
    const Strings present = document.rows.names();
    throw Error("{} has no {} in /rows, {}", document.name, in_quotes(name),
                present.empty() ? "which is empty"
                                : fmt::format("only {}; choose with {}", listed(present), option));
}

void run(Arguments& args, const cli::Context& context) {
    const auto input = context.read(args.input, {.set_aside = {args.truth, args.predicted}});
    const Rows truth = find_entry(input, args.truth, "--truth");
    const auto table = metrics::tabulate(*truth, *find_entry(input, args.predicted, "--predicted"));
    context.progress.note(fmt::format(
        "comparing {} with {} on {}{}", args.predicted, args.truth, counted(table.rows, "row"),
        table.skipped > 0 ? fmt::format("; {} more lack a value", table.skipped) : ""));
    Report report;
    report.add("cluster_accuracy", cluster_accuracy(table));
    report.add("nmi", normalised_mutual_information(table));
    report.add("ari", adjusted_rand_index(table));
    report.add("rows", table.rows);
    report.add("classes", table.counts.rows());
    report.add("clusters", table.counts.columns());
    context.output.write_text(args.json ? report.json() : report.lines());
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
