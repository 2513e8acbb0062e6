#include "chain/results.hpp"
#include "cli/main.hpp"
#include "gmm/fit.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::string from;
    gmm::FitOptions fit;
    chain::ResultOptions results;
};

void check(Arguments& args, cli::Given& given) {
    if (given("from")) {
        given.refuse({"components", "covariance", "init", "restarts"}, "with --from");
        args.fit.search.restarts = 1;
    } else if (!given("components")) {
        throw UsageError("say how many components to fit with -k");
    }
    if (given("model-only")) given.refuse({"probabilities"}, "with --model-only");
}

cli::Tool declare(Arguments& args) {
    return cli::Tool("gmm-fit", "fit a Gaussian mixture by expectation-maximisation")
        .input(args.input)
        .output(store::Content::binary)
        .required("components,k K", args.fit.components, "number of components", cli::at_least(1))
        .option("covariance", args.fit.covariance,
                "a matrix for each component, one matrix for all, variances only, or one variance "
                "for each component")
        .option("restarts N", args.fit.search.restarts, "number of starts", cli::at_least(1))
        .option("init", args.fit.init,
                "start from k-means with k-means++ seeds, or from random rows as means")
        .option("max-iter N", args.fit.search.max_iterations, "most EM iterations from one start",
                cli::between(0, 1e9))
        .option("tol X", args.fit.search.tolerance,
                "stop when less log-likelihood than this is left to gain per row; 0 runs exactly "
                "`--max-iter` plain EM iterations from every start",
                cli::at_least(0))
        .file("from MODEL", args.from, "continue from the mixture in this file, as the only start")
        .flag("probabilities", args.results.probabilities,
              "also write each row's probability for every component")
        .flag("model-only", args.results.model_only, "write nothing per row")
        .seed(args.fit.seed)
        .check([&args](cli::Given& given) { check(args, given); })
        .paragraph(
            "Fits a mixture of K Gaussians to the rows of INPUT by maximum likelihood, and assigns "
            "each row to its most probable component.")
        .paragraph(
            "Each start is made in standardised units and runs until it is nearly settled; the "
            "best then runs until it has converged. "
            "Convergence is judged by the limit that the gains point to, so a slow climb is not "
            "taken for the top. "
            "Clusters are numbered from 0 in order of their means, except with `--from`. "
            "Changing a column's unit or origin changes no cluster, unless the covariance is "
            "spherical. "
            "The arrays written are the same at any number of threads.")
        .paragraph(
            "The log-likelihood L, the BIC and whether EM converged are printed and stored. "
            "BIC = -2 L + p log N for p free parameters and N rows, so lower is better; mclust "
            "prints the opposite sign.")
        .paragraph("# Awkward data")
        .paragraph(
            "Variances have a floor, which follows each column's unit: step^2/12 where the values "
            "were rounded to a grid, and otherwise the square of 1e-5 of the usual gap between "
            "neighbouring values. "
            "Nothing is added to a covariance, so a fit that stays above the floor is the plain "
            "maximum-likelihood one. A fit at the floor draws a warning. "
            "A start that ends with a component on too few rows to have a spread loses to any that "
            "does not.")
        .paragraph(
            "Constant columns and exact copies are set aside with a warning; under full and tied "
            "covariances, so are columns that are linear in earlier ones, such as totals. "
            "They keep their place in the means and covariances, and in samples, but do not count "
            "in the likelihood. "
            "A component that loses all its rows is given half of the largest one, and that is "
            "reported.")
        .paragraph("# Precision")
        .paragraph(
            "Float32 data and integers of up to 16 bits take the float32 kernel, and all other "
            "data, text tables included, the float64 one. "
            "Sums are centred and kept in float64 either way. "
            "A fit moves to float64 by itself if float32 cannot hold the data's range or resolve a "
            "very thin component. "
            "Per-row results are always computed in float64.")
        .reads(
            "A table in any format that latent-import(1) reads, by its default rules. Of a "
            "latent-tools file it takes `/data`, or else `/embedding`. "
            "Gaps and infinities are refused. Labels are passed along and never used. Full and "
            "tied covariances take up to 10,000 columns.")
        .writes(
            "A latent-h5(5) file with the mixture as its last stage, after any stages whose "
            "embedding it was fitted to. "
            "`/rows` gains `cluster`, `confidence` (that cluster's probability) and "
            "`log_likelihood`. The input's annotations and embedding are passed along; its data is "
            "not.")
        .example("gmm-fit -k 3 iris.csv | latent-info",
                 "Fit three components and describe the fit.")
        .example("gmm-fit -k 3 --probabilities iris.csv | latent-export -o clusters.csv",
                 "Write each row's cluster and probabilities as a table.")
        .example("vae-train images.h5 | gmm-fit -k 10 -o model.h5",
                 "Cluster images by their embedding. The output holds both stages.")
        .reference(
            "A. P. Dempster, N. M. Laird and D. B. Rubin, Maximum likelihood from incomplete data "
            "via the EM algorithm, Journal of the Royal Statistical Society B 39, 1977.")
        .reference(
            "D. Arthur and S. Vassilvitskii, k-means++: the advantages of careful seeding, SODA "
            "2007.")
        .see_also({"latent-apply", "latent-info", "latent-sample", "latent-score", "vae-train"});
}

void run(Arguments& args, const cli::Context& context) {
    const auto earlier = args.from.empty() ? store::Document() : context.read(args.from);
    auto input = context.read_for(earlier, args.input);
    Table table = input.table();
    if (!args.from.empty()) {
        args.fit.from = gmm::Model::load(chain::stage_to_continue(earlier, input, {"gmm"}));
        table = within(input.name, [&] { return match_columns(table, args.fit.from->schema); });
    }
    context.announce(input, table.schema);
    const auto fit =
        within(input.name, [&] { return gmm::fit(table, args.fit, context.progress); });
    context.sign(input);
    chain::write_fitted(context.output, input, table, fit.save(args.fit), args.results,
                        context.progress);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
