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
        .check([&args](cli::Given& given) { check(args, given); })
        .paragraph(
            "Fits a mixture of Gaussians to the rows of INPUT by maximum likelihood, and assigns "
            "each row to its most probable component. With no options it also chooses the number "
            "of components, K, and the form of their covariances.")
        .paragraph(
            "Clusters are numbered from 0 in order of their means, except with `--known` and "
            "`--from`. The arrays written are the same at any number of threads or ranks.")
        .paragraph("# Covariance models")
        .paragraph(
            "The three letters of a model say whether the components' volume, shape and "
            "orientation are Equal or Variable; I stands for a round shape, or for the axes of the "
            "columns. There are EII, VII (spherical), EEI, VEI, EVI, VVI (diag), EEE (tied), VEE, "
            "EVE, VVE, EEV, VEV, EVV and VVV (full). A column's origin never matters. Its unit "
            "matters to EII, VII, EVE, VVE, EEV and VEV, and so to the choice that `auto` makes.")
        .paragraph(
            "`auto` leaves out the models with matrices unless there are more rows than columns. "
            "Beyond 50 columns it keeps only EEE and VVV of those, and beyond 200 none. Of models "
            "that coincide, as they do for one component or one column, only the simplest is "
            "fitted.")
        .paragraph("# Choosing")
        .paragraph(
            "Without `-k`, K runs from 1 to 9. While the best K is in the top third, the range "
            "grows for the two leading models, as far as 30. A warning says when the best K is at "
            "the edge of the range.")
        .paragraph(
            "For a log-likelihood L, p free parameters and N rows, BIC = -2 L + p log N and AIC = "
            "-2 L + 2 p. ICL is BIC less twice the sum of the logarithms of the rows' confidences, "
            "and so favours clusters that stand apart. Lower is better; mclust prints the opposite "
            "sign.")
        .paragraph(
            "Every candidate is fitted briefly, from starts of its own and from its neighbours' "
            "fits. Only those that come near winning get the full search, so the others' figures "
            "may fall short of what they reach alone. All are stored, and latent-info(1) shows "
            "them.")
        .paragraph("# The search")
        .paragraph(
            "Many starts run briefly, and the best run on. Moves then split, merge and relocate "
            "components, and are kept if they raise the likelihood. EM is accelerated by "
            "quasi-Newton steps, which are undone if they lower it. A large table is searched on a "
            "sample that favours rare clusters, where fits are judged by a second sample, and is "
            "finished on all its rows. The effort is counted in arithmetic, never in time. On a "
            "table with many optima, more `--restarts` and `--moves` may find a better one.")
        .paragraph("# Weights, labels, gaps and outliers")
        .paragraph(
            "A row of weight 3 counts as three copies, also in N, and one of weight 0 is assigned "
            "but not fitted. Weights that average less than 1, such as shares, are scaled to "
            "average 1 for the criteria. Large weights that are not counts make the criteria "
            "favour large K; scale them down.")
        .paragraph(
            "With `--known`, the labels in sorted order get the first components, and any further "
            "ones are free; without `-k` the range starts at the number of labels. A missing "
            "value, such as NA or ?, is no label. Nor is -1, if the column has no missing values "
            "and is not just -1 and 1. With `--from`, the labels must be the model's own, or else "
            "numbers of its components.")
        .paragraph(
            "Gaps are handled by exact EM, on the assumption that being missing says nothing more "
            "about a value than the rest of its row does. A row is scored by the columns that it "
            "has. latent-apply(1) can fill the gaps.")
        .paragraph(
            "The noise has a constant density, 1 over the volume of the box that holds the rows "
            "(but for any that lie ten times as far out as the rest spread), and counts as two "
            "parameters. With noise, a row's `/probabilities` fall short of 1 by the chance that "
            "it is an outlier.")
        .paragraph("# Awkward data")
        .paragraph(
            "Variances have a floor, which follows each column's unit: half of step^2/12 where the "
            "values were rounded to a grid, and otherwise the square of 1e-5 of the usual gap "
            "between neighbouring values. Nothing is added to a covariance, so a fit that stays "
            "above the floor is the plain maximum-likelihood one. A fit at the floor draws a "
            "warning, and its covariances may no longer have just the form of their model.")
        .paragraph(
            "The likelihood rewards a component that closes in on a few rows or on tied values, so "
            "fits are not compared by it alone. A fit is degenerate if a component is at the "
            "floor, or a thousand times thinner than the rest, on fewer than 7 rows; or than 2 D + "
            "5, if it has a matrix of its own shape or orientation in D columns. Copies of rows "
            "count for less. Such a fit loses to any other. A component on many tied values may be "
            "real, but gets no credit for being narrower than they can show. Among candidates, one "
            "on so few rows is also charged for what it gains by chance. Those that are at the "
            "floor, or that lose only for these reasons, are marked as degenerate unless they win.")
        .paragraph(
            "Constant columns and exact copies are set aside with a warning; if any candidate has "
            "matrices, so are columns that are linear in earlier ones, such as totals. They keep "
            "their place in the means and covariances, and in samples, but do not count in the "
            "likelihood, beyond giving away a gap that is the only one among their parts. A "
            "component that loses all its rows is given half of the largest one, and that is "
            "reported.")
        .paragraph("# Precision")
        .paragraph(
            "Float32 data and integers of up to 16 bits take the float32 kernel. All other data, "
            "text tables and any with gaps included, take the float64 one, though the search "
            "before it may be made in float32. Sums are centred and kept in float64 either way. A "
            "fit moves to float64 by itself if float32 cannot hold the data's range or resolve a "
            "very thin component. Per-row results are always computed in float64.")
        .reads(
            "A table in any format that latent-import(1) reads, by its default rules. Of a "
            "latent-tools file it takes `/data`, or else `/embedding`. Infinities are refused. "
            "Labels are passed along, and used only with `--known`. Covariance matrices take up to "
            "10,000 columns.")
        .writes(
            "A latent-h5(5) file with the mixture as its last stage, after any stages whose "
            "embedding it was fitted to. `/rows` gains `cluster`, `confidence` (that cluster's "
            "probability), `log_likelihood` and `anomaly`; see latent-apply(1). With `--known` it "
            "also gains `prediction`, the label of the row's cluster if it has one, and "
            "`cluster_pinned`, which is 1 for a row that had a label. latent-score(1) leaves such "
            "rows out. A pinned row has confidence 1, but its log-likelihood and anomaly take no "
            "account of its label. The input's annotations and embedding are passed along; its "
            "data is not.")
        .writes(
            "With `--model-only`, rows that could be read from the mixture are left out with a "
            "warning, and EM goes on without them. The model may then have fewer components than "
            "`-k` says. latent-tools(7) says what each kind of file holds.")
        .example("gmm-fit iris.csv | latent-info", "Choose a mixture, and describe it.")
        .example("gmm-fit -k 2..5 --covariance full,tied --criterion icl iris.csv | latent-info",
                 "Choose among eight candidates.")
        .example("gmm-fit -k 3 --probabilities iris.csv | latent-export -o clusters.csv",
                 "Write each row's cluster and probabilities as a table.")
        .example("gmm-fit -k 2 --noise iris.csv | latent-export -o marked.csv",
                 "Keep outliers out of the clusters, and mark them.")
        .example("gmm-fit -k 3 --known Species iris.csv | latent-apply new.csv | latent-export",
                 "Learn from the rows that have a species and from any that do not, and classify "
                 "new ones.")
        .example("vae-train images.h5 | gmm-fit -k 10 -o model.h5",
                 "Cluster images by their embedding. The output holds both stages.")
        .reference(
            "A. P. Dempster, N. M. Laird and D. B. Rubin, Maximum likelihood from incomplete data "
            "via the EM algorithm, Journal of the Royal Statistical Society B 39, 1977.")
        .reference(
            "G. Celeux and G. Govaert, Gaussian parsimonious clustering models, Pattern "
            "Recognition 28, 1995.")
        .reference(
            "M. Jamshidian and R. I. Jennrich, Acceleration of the EM algorithm by using "
            "quasi-Newton methods, Journal of the Royal Statistical Society B 59, 1997.")
        .reference(
            "D. Arthur and S. Vassilvitskii, k-means++: the advantages of careful seeding, SODA "
            "2007.")
        .see_also({"latent-apply", "latent-info", "latent-sample", "latent-score", "vae-train"});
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
