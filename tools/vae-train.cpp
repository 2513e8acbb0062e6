#include "chain/results.hpp"
#include "cli/main.hpp"
#include "cli/networks.hpp"
#include "vae/design.hpp"
#include "vae/train.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::string from;
    vae::DesignOptions design;
    vae::TrainOptions train;
    chain::ResultOptions results;
};

void check(const Arguments& args, cli::Given& given) {
    if (args.train.validation == 0) given.refuse({"patience"}, "with --validation 0");
    if (args.train.beta == 0) given.refuse({"warm-up"}, "with --beta 0");
    check_network_options(given, args.design, args.train.precision);
}

cli::Tool declare(Arguments& args) {
    return with_network_options(
               cli::Tool("vae-train", "train a variational autoencoder and embed the rows"),
               args.design, args.train.precision)
        .input(args.input)
        .output(store::Content::binary)
        .option("epochs N", args.train.epochs,
                "most passes over the rows; by default enough for 5,000 to 15,000 steps, and at "
                "least 5",
                cli::between(1, 1e9))
        .option("batch-size N", args.train.batch_size,
                "rows in a step; by default an eighth of the rows, from 16 to 128",
                cli::between(1, 1e9))
        .option("learning-rate X", args.train.learning_rate,
                "Adam's highest learning rate; by default 1 over the widest hidden layer, from "
                "0.001 to 0.004",
                cli::above(0))
        .option("beta X", args.train.beta,
                "weight of the KL term; 1 gives the ELBO, and 0 a plain autoencoder, which decodes "
                "the mean and draws no noise",
                cli::at_least(0))
        .option("warm-up EPOCHS", args.train.warm_up,
                "epochs over which that weight rises from 0; by default a fiftieth of `--epochs`",
                cli::between(0, 1e9))
        .option("validation FRACTION", args.train.validation,
                "share of the rows held out for early stopping; 0 for none", cli::between(0, 0.9))
        .option("patience EPOCHS", args.train.patience,
                "stop after this many epochs without a better validation loss; by default 3,000 "
                "steps' worth, and at least 5",
                cli::at_least(1))
        .file("from MODEL", args.from,
              "continue training the VAE in this file, with its scaling and likelihood")
        .flag("model-only", args.results.model_only, "write nothing per row")
        .seed(args.train.seed)
        .check([&args](cli::Given& given) { check(args, given); })
        .paragraph(
            "Trains a variational autoencoder (VAE) on the rows of INPUT, and writes it with each "
            "row's embedding. The defaults serve images, embeddings and small tables in any units.")
        .paragraph(
            "Encoder and decoder are fully connected, with rectifiers; the prior is N(0, I). A "
            "row's loss is its reconstruction error summed over the columns, plus beta times its "
            "KL. The learning rate rises over the first 100 steps and then falls to zero along "
            "half a cosine, and gradients far longer than recent ones are clipped. Weights stay in "
            "float32 at either `--precision`, and the embedding is always computed in float32.")
        .paragraph(
            "Once warm-up is over, the model of the epoch with the least validation loss is kept. "
            "That loss leaves out the worst 1% of the held-out rows, so that a stray row does not "
            "decide. If training diverges the tool fails, and writes nothing.")
        .paragraph(
            "A VAE uses only the latent units that it needs. A unit whose mean varies ten times "
            "less than its own noise is idle, and is set to the prior, so that its column of the "
            "embedding is exactly 0. gmm-fit(1) then sets that column aside. latent-info(1) shows "
            "the KL of each unit.")
        .section(cli::likelihood_manual())
        .reads(
            "A table in any format that latent-import(1) reads, by its default rules. Of a "
            "latent-tools file it takes `/data`, or else `/embedding`. Gaps and infinities are "
            "refused. Labels are passed along and never used.")
        .writes(
            "A latent-h5(5) file with the VAE as its last stage, the mean and log-variance of "
            "q(z|x) in `/embedding` and `/embedding_logvar`, and `/rows/elbo`. A row's ELBO is "
            "estimated from two draws of z, so it is unbiased but noisy by a few nats. The input's "
            "annotations are passed along; its data is not.")
        .example("vae-train images.h5 | gmm-fit -k 10 | latent-score",
                 "Cluster images by their embedding, and compare with their labels.")
        .example("vae-train --latent 2 iris.csv | latent-export -o map.csv",
                 "Map a table to two dimensions.")
        .example(
            "vae-train --hidden 500,500,2000 --epochs 2 --validation 0 images.h5 -o "
            "vae.h5\nvae-train --from vae.h5 --epochs 2 images.h5 -o longer.h5",
            "Train a given network on all rows, and later train it further.")
        .reference("D. P. Kingma and M. Welling, Auto-encoding variational Bayes, ICLR 2014.")
        .reference("D. P. Kingma and J. Ba, Adam: a method for stochastic optimization, ICLR 2015.")
        .see_also({"gmm-fit", "latent-apply", "latent-info", "latent-sample", "vade-cluster"});
}

void run(Arguments& args, const cli::Context& context) {
    const auto earlier = args.from.empty() ? store::Document() : context.read(args.from);
    auto input = context.read_for(earlier, args.input);
    Table table = input.table();
    std::optional<vae::Model> model;
    if (!args.from.empty()) {
        model = vae::Model::load(chain::stage_to_continue(earlier, input, {"vae"}));
        table = within(input.name, [&] { return match_columns(table, model->schema); });
    }
    context.announce(input, table.schema);
    table.values = in_memory(table.values);
    const Record stage = within(input.name, [&] {
        if (!model)
            model = vae::design_model(table, args.design, args.train.seed, context.progress);
        return vae::train(*model, table.values, args.train, context.progress);
    });
    context.sign(input);
    chain::write_fitted(context.output, input, table, stage, args.results, context.progress);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
