#include "base/phases.hpp"
#include "chain/results.hpp"
#include "cli/networks.hpp"
#include "cli/runtime/main.hpp"
#include "vade/cluster.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::string from;
    vade::Options fit;
    chain::ResultOptions results;
};

void check(const Arguments& args, cli::Given& given) {
    if (!given("components") && !given("from"))
        throw UsageError("say how many clusters to find with -k");
    if (given("from")) given.refuse({"pretrain-epochs"}, "with --from");
    if (args.fit.recipe == vade::Recipe::paper)
        given.refuse({"start-weight", "neighbour-weight", "no-image-prior"}, "with --recipe paper");
    if (given("model-only")) given.refuse({"probabilities"}, "with --model-only");
    check_network_options(given, args.fit.design, args.fit.precision);
}

cli::Tool declare(Arguments& args) {
    cli::Tool tool("vade-cluster",
                   "cluster with a variational autoencoder whose prior is a mixture");
    tool.input(args.input)
        .output(store::Content::binary)
        .required("components,k K", args.fit.clusters, "number of clusters", cli::between(1, 1000))
        .option("recipe", args.fit.recipe, "the recipe that clusters best, or the published one")
        .option("restarts N", args.fit.restarts,
                "number of whole runs, of which one is kept without regard to labels",
                cli::at_least(1))
        .file("from MODEL", args.from,
              "take the networks in this file in place of pre-training; if it is of vade-cluster "
              "and `-k` is absent or the same, continue from its clusters")
        .option("pretrain-epochs N", args.fit.pretrain_epochs,
                "most epochs of pre-training, or 0 for none; by default as for vae-train(1)",
                cli::between(0, 1e9))
        .option("epochs N", args.fit.epochs,
                "epochs with the mixture; by default 10, or as many more as make 1,500 steps",
                cli::between(1, 1e9))
        .option("batch-size N", args.fit.batch_size,
                "rows in a step; by default as for vae-train(1)", cli::between(1, 1e9))
        .option("learning-rate X", args.fit.learning_rate,
                "Adam's highest learning rate; by default as for vae-train(1)", cli::above(0))
        .option("start-weight X", args.fit.start_weight,
                "weight of the term that holds each row to its starting cluster",
                cli::between(0, 1e6))
        .option("neighbour-weight X", args.fit.neighbour_weight,
                "weight of the term that asks neighbours to share a cluster", cli::between(0, 1e6))
        .flag("no-image-prior", args.fit.no_image_prior,
              "treat images like any other rows; for clusters that differ in brightness or colour "
              "rather than in shape");
    tool.option("latent J", args.fit.design.latent,
                "number of latent units; by default 10, or the number of columns if that is less",
                cli::between(1, 1e5));
    return with_network_options(tool, args.fit.design, args.fit.precision)
        .flag("probabilities", args.results.probabilities,
              "also write each row's probability for every cluster")
        .flag("model-only", args.results.model_only,
              "write only the model, and nothing that tells of a single row; see latent-tools(7)")
        .seed(args.fit.seed)
        .resumable()
        .on_ranks()
        .check([&args](cli::Given& given) { check(args, given); })
        .paragraph(
            "Finds K clusters in the rows of INPUT by variational deep embedding (VaDE): a "
            "variational autoencoder whose prior is a mixture of K Gaussians with diagonal "
            "covariances. It suits images, counts, embeddings and tables of a thousand rows or "
            "more, with clusters of any shape. For a small table, try gmm-fit(1) first.")
        .paragraph(
            "A row's probabilities are the q(c|x) that gives the highest ELBO: in proportion to a "
            "component's weight times exp(-KL) of q(z|x) from that component. No draw is involved. "
            "Clusters are numbered from 0 by their size at the start, largest first. A component "
            "that wins no row for an epoch and 100 steps is re-seeded with half of the largest "
            "one, and at the end each weight is set to its component's share of the rows.")
        .paragraph("# The default recipe")
        .paragraph(
            "The ELBO alone seldom finds the clusters that people mean, and drifts away from them "
            "when it is given them. So they are found in a graph of neighbouring rows, and the "
            "model is held to them.")
        .paragraph("`pre-training`: A VAE is trained just as vae-train(1) would.")
        .paragraph(
            "`graph`: Each row is joined to its 30 nearest, or fewer if there are under 120 rows "
            "for each cluster. Nearness is judged by the VAE's code and by 32 principal components "
            "of the scaled row. In a table of up to 32 columns, values are first spread over the "
            "interval from which they were rounded, so that ratings and flags do not break the "
            "graph up.")
        .paragraph(
            "`start`: The clusters of a mixture on the principal components are taken if all lie 6 "
            "deviations apart. Otherwise sixty partitions are made, from the codes and from a "
            "UMAP-like layout of the graph: by a mixture of K components, and by merging the "
            "pieces of a finer mixture along the graph. A partition's leakage is the mean share of "
            "a cluster's edges that leave it, over the square root of the effective number of "
            "clusters; it lets clusters be very unequal. The start is the partition that agrees "
            "best with those that leak least. `-v` lists them all. The mixture's clusters still "
            "win if they lie 3 deviations apart, twice as many components gain under 0.1 nats a "
            "row, and they leak less than 4 times as much.")
        .paragraph(
            "`clustering`: Networks and mixture are trained together on the ELBO and two more "
            "terms. The term `start` is -log of the probability of the row's starting cluster. The "
            "term `neighbours` is -log of the chance that the row and a random neighbour fall in "
            "one cluster. Both are reported apart from the ELBO, which never includes them; both "
            "make the probabilities sharper than they would be, so read `confidence` as a ranking.")
        .paragraph(
            "The search for neighbours is exact, and its time grows with the square of the rows. "
            "So of more than 100,000 rows, a random 100,000 serve after pre-training, and the "
            "model then assigns all. Restarts are ranked by the leakage of their final clusters.")
        .paragraph(
            "Images of at least 8 x 8 pixels are compared by the directions of their edges rather "
            "than pixel by pixel. In the term `neighbours`, the partner is as often the image "
            "itself, and is slightly turned, stretched and shifted. Rows count as images if they "
            "have an image shape, or if their width is a square number and values resemble those "
            "beside and below them. The run says so when they do.")
        .paragraph("# The paper's recipe")
        .paragraph(
            "`--recipe paper` trains hidden layers of 500, 500 and 2000 and 10 latent units, in "
            "batches of 100. A plain autoencoder is pre-trained for 10 epochs or 2,000 steps, "
            "whichever is more, and one diagonal mixture on its codes gives the start. Then follow "
            "300 epochs of the plain ELBO, at a learning rate of 0.002 that falls by a tenth every "
            "10 epochs, down to 0.0002. Restarts are ranked by their ELBO. Options override any of "
            "these numbers.")
        .paragraph(
            "The authors' code runs 15 to 3,000 epochs, depending on the data, and does not "
            "include its pre-training. Unlike that code, this recipe keeps the mixture's weights "
            "normalised, takes q(c|x) as above, and learns a Gaussian decoder's variance.")
        .section(cli::likelihood_manual())
        .writes(
            "A latent-h5(5) file with the model as its last stage; `/embedding` and "
            "`/embedding_logvar`; and `cluster`, `confidence`, `elbo` and `anomaly` in `/rows`. "
            "The input's annotations are passed along; its data is not.")
        .example(
            "vade-cluster -k 10 images.h5 | tee vade.h5 | latent-score\nlatent-sample -m vade.h5 "
            "--cluster 3 -n 64 -o cluster3.h5",
            "Cluster images, compare with their labels, and draw new images from one cluster.")
        .example(
            "vae-train iris.csv -o vae.h5\nfor k in 2 3; do vade-cluster --from vae.h5 -k $k "
            "iris.csv -o k$k.h5; done\nlatent-apply -m k3.h5 new.csv | latent-export",
            "Pre-train once, try several numbers of clusters, and assign new rows.")
        .reference(
            "Z. Jiang, Y. Zheng, H. Tan, B. Tang and H. Zhou, Variational deep embedding: an "
            "unsupervised and generative approach to clustering, IJCAI 2017.")
        .reference(
            "L. McInnes, J. Healy and J. Melville, UMAP: uniform manifold approximation and "
            "projection for dimension reduction, 2018.")
        .reference(
            "N. Dalal and B. Triggs, Histograms of oriented gradients for human detection, CVPR "
            "2005.")
        .see_also({"gmm-fit", "latent-apply", "latent-sample", "latent-score", "vae-train"});
}

void run(Arguments& args, const cli::Context& context) {
    const auto earlier = args.from.empty() ? store::Document() : context.read(args.from);
    auto input = context.read_for(earlier, args.input);
    Table table = input.table();
    if (!args.from.empty()) {
        const Record& from =
            args.fit.from.emplace(chain::stage_to_continue(earlier, input, {"vae", "vade"}));
        if (!chain::load_stage(from)->latent_spec().categoricals().empty())
            throw Error("{} has categorical latents, which a mixture cannot be the prior of",
                        earlier.name);
        table = context.table_for(from, input);
        if (!context.given("components")) args.fit.clusters = vade::components_of(from);
        if (args.fit.clusters == 0) throw UsageError("say how many clusters to find with -k");
    }
    context.report_columns(input, table.schema);
    table.values = context.cache_rows(table.values);
    const auto others = [&] {
        return cli::Context::Inputs{{"models of --from", args.fit.from.value_or(Record())}};
    };
    Phases phases(context.progress);
    Progress& fitting = phases.next(share_of_fit);
    const Record stage =
        context.fit(input, table, others, [&] { return cluster(table, args.fit, fitting); });
    chain::write_fitted(context.output, input, table, stage, args.results, phases.next(1));
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
