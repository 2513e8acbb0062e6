#include "cli/apply.hpp"
#include "cli/runtime/main.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::string model = "-";
    chain::ResultOptions results;
};

cli::Tool declare(Arguments& args) {
    return cli::Tool("latent-apply", "run a model on new rows")
        .input(args.input)
        .output(store::Content::binary)
        .file("model,m MODEL", args.model,
              "the model; whichever of MODEL and INPUT is not named comes from standard input")
        .flag("probabilities", args.results.probabilities,
              "also write each row's probability for every cluster or class")
        .flag("reconstruct", args.results.reconstruct,
              "also write each row as the model redraws it")
        .flag("impute", args.results.impute,
              "also write the rows, with their gaps filled by a mixture")
        .flag("with-data", args.results.with_data, "also write the rows as they are")
        .on_ranks()
        .check([](cli::Given& given) {
            if (given("with-data"))
                given.refuse({"reconstruct", "impute"}, "with --with-data, as both write /data");
            if (given("impute"))
                given.refuse({"reconstruct"}, "with --impute, as both write /data");
        })
        .paragraph(
            "Takes the rows of INPUT through every stage of a model: a VAE embeds and scores them, "
            "and a mixture assigns and scores them. A model of vade-cluster(1) does both, and one "
            "of zsl-train(1) embeds and classifies them.")
        .paragraph(
            "Scaling was learnt in training and is stored in the model, so a row gets the same "
            "answer alone as in a crowd. Applying a model to its training rows gives what the fit "
            "wrote.")
        .paragraph(
            "A reconstruction is the decoder's expected row at the mean of q(z|x), in the data's "
            "own units. A model that is only a mixture gives the mean of the row's cluster.")
        .paragraph(
            "A model that is only a mixture takes rows with gaps. `--impute` fills each gap with "
            "its mean given the rest of the row. To predict a column, as in mixture regression, "
            "leave it empty.")
        .paragraph("# Rows unlike the training rows")
        .paragraph(
            "A column of a text table is refused if it has another currency or percent sign than "
            "in training, or has lost or gained one. A warning names the columns in which most "
            "rows lie outside the range of the training rows, as they do after a change of unit; "
            "that takes at least 10 training rows.")
        .paragraph(
            "Columns of the same name, such as some genes, can be told apart only by their order, "
            "so a table that has any must have its columns in the model's order. The second A may "
            "be called A.1 or A-1.")
        .paragraph("# Anomalies")
        .paragraph(
            "`/rows/anomaly` is the share of the training rows that the model explains better than "
            "this one, so about 1% of ordinary rows are above 0.99. Rows are ranked by the sum of "
            "their ELBO under each VAE, which counts reconstruction, and their log-likelihood "
            "under the Gaussians of a mixture. A row with gaps is ranked as a whole row that is "
            "equally rare under the mixture. A row ranks last if it departs from a column that was "
            "set aside in training as constant or derived.")
        .paragraph(
            "The scale is stored in the model. It is made from up to 32,768 of the training rows, "
            "or half that many of a table with over 100 columns. A model that fits its training "
            "rows much better than new ones flags more of the new.")
        .reads(
            "MODEL is the output of gmm-fit(1), vae-train(1), vade-cluster(1) or zsl-train(1). "
            "INPUT is a table in any format that latent-import(1) reads. Columns are matched by "
            "name, in any order and if need be in another case, and further ones are left out. If "
            "either side has no names they are matched by position, and must be as many; but a "
            "model that was fitted to some columns of a file without a header takes the same ones "
            "again. Infinities are refused, and so are gaps if the model has a VAE.")
        .reads(
            "INPUT may also be an embedding that the model's first stages gave; only the later "
            "stages are then run.")
        .writes(
            "A latent-h5(5) file with the model and the input's annotations. A VAE adds "
            "`/embedding`, `/embedding_logvar` and `/rows/elbo`; a mixture adds `cluster`, "
            "`confidence` and `log_likelihood` to `/rows`; a VaDE adds all but the last; a "
            "zero-shot model adds what zsl-predict(1) does. Every model adds `anomaly`. "
            "Reconstructions and imputed rows are written as `/data`, over the model's columns. "
            "`--with-data` writes the input's own `/data`, with all of its columns, so that rows "
            "chosen by their results can be listed or drawn.")
        .example("latent-apply -m model.h5 new.csv | latent-export > clusters.csv",
                 "Assign new rows to the clusters of a saved model.")
        .example(
            "vae-train iris.csv | latent-apply --reconstruct new.csv | latent-export --array data",
            "Take the model from a pipe, and print new rows as it redraws them.")
        .example(
            "latent-apply -m model.h5 --with-data iris.csv | latent-select --where 'anomaly>0.99' "
            "| latent-export",
            "List the rows that the model finds most unusual, with their values.")
        .example("latent-apply -m model.h5 --impute new.csv | latent-export -o filled.csv",
                 "Fill the gaps in a table.")
        .see_also({"gmm-fit", "latent-export", "latent-sample", "vade-cluster", "vae-train",
                   "zsl-predict"});
}

void run(Arguments& args, const cli::Context& context) {
    const auto model = context.read(args.model);
    const auto whole = chain::Chain::of(model);
    if (whole.embeds())
        context.given.refuse({"impute"}, "to a model with a VAE, which takes no gaps");
    if (whole.clusters() == 0 && whole.classes().empty())
        context.given.refuse({"probabilities"}, "to a model without clusters");
    cli::apply_model(model, args.input, args.results, context);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
