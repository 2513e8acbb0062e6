#include "chain/chain.hpp"
#include "cli/runtime/main.hpp"
#include "store/layout.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string model = "-";
    Index rows = 100;
    std::optional<Index> cluster;
    std::string name;
    bool no_noise = false;
    bool traverse = false;
    Index steps = 9;
    Index seed = 0;
};

cli::Tool declare(Arguments& args) {
    return cli::Tool("latent-sample", "draw new rows from a model")
        .output(store::Content::binary)
        .file("model,m MODEL", args.model, "the model; by default it comes from standard input")
        .option("rows,n N", args.rows, "number of rows to draw", cli::between(1, 1e12))
        .option("cluster C", args.cluster, "draw from this cluster alone, counted from 0",
                cli::at_least(0))
        .option("class NAME", args.name,
                "draw from this class of a zero-shot model, seen or unseen")
        .flag("no-noise", args.no_noise,
              "give the decoder's expected row for each code, without its noise")
        .flag("traverse", args.traverse,
              "draw nothing, but walk along each latent variable in turn")
        .option("steps N", args.steps, "rows in the walk along a normal variable",
                cli::between(2, 1000))
        .seed(args.seed)
        .check([&args](cli::Given& given) {
            if (args.traverse) {
                given.refuse({"rows", "seed", "no-noise"}, "with --traverse");
            } else {
                given.refuse({"steps"}, "without --traverse");
            }
        })
        .paragraph("Draws rows from a model, in the units of the data that it was fitted to.")
        .paragraph(
            "The last stage draws first, from its mixture, from its classes as often as they had "
            "labelled rows, or from N(0, I), and each VAE then decodes what it is handed. A "
            "Gaussian decoder adds its learnt noise. A Bernoulli decoder gives 0 and 1 if it was "
            "trained on those, and otherwise grey levels without noise. A negative binomial one "
            "gives counts, with totals that vary as in training. A larger sample with the same "
            "seed starts with the rows of a smaller one.")
        .paragraph(
            "`--traverse` shows what each latent variable of the last VAE stands for. It starts "
            "from the mean of that VAE's prior, or of one of its clusters or classes, with any "
            "categorical variable at its first choice. A normal variable then goes from three "
            "deviations below to three above, and a categorical one through its choices. The rows "
            "are the decoder's expected ones; `/rows/latent` names the variable and `/rows/value` "
            "gives its value.")
        .reads("The output of gmm-fit(1), vae-train(1), vade-cluster(1) or zsl-train(1).")
        .writes(
            "A latent-h5(5) file with the rows in `/data` and, if the model has clusters, each "
            "row's own in `/rows/cluster`, or -1 for noise; if it has classes, in `/rows/label`. "
            "The rows are float32 if that type holds the training data exactly, and otherwise "
            "float64.")
        .example("gmm-fit -k 3 iris.csv | latent-sample -n 1000 | latent-export -o synthetic.csv",
                 "Make a synthetic table.")
        .example("latent-sample -m model.h5 --cluster 2 -n 64 -o cluster2.h5",
                 "See what one cluster stands for.")
        .example("vae-train --latent 2 iris.csv | latent-sample --traverse | latent-export",
                 "See what each latent unit changes.")
        .example("latent-sample -m zsl.h5 --class zebra -o zebras.h5",
                 "Imagine rows of a class that had none.")
        .see_also(
            {"gmm-fit", "latent-export", "latent-synth", "vade-cluster", "vae-train", "zsl-train"});
}

void run(Arguments& args, const cli::Context& context) {
    const auto source = context.read(args.model);
    const auto model = chain::Chain::of(source);
    if (model.clusters() == 0) context.given.refuse({"cluster"}, "to a model without clusters");
    if (model.classes().empty()) context.given.refuse({"class"}, "to a model without classes");
    const auto component = args.name.empty() ? args.cluster : position(model.classes(), args.name);
    if (!args.name.empty() && !component)
        throw UsageError("there is no class {}; those of {} are {}", in_quotes(args.name),
                         source.name, listed(model.classes()));
    if (!model.embeds())
        context.given.refuse({"no-noise", "traverse"}, "to a model without a decoder");
    if (args.traverse && !model.ends_in_embedding())
        context.given.refuse({"cluster"}, "with --traverse, as the clusters are not the VAE's own");
    if (args.cluster >= model.clusters()) {
        throw UsageError("there is no cluster {}; those of {} are 0 to {}", args.cluster.value(),
                         source.name, model.clusters() - 1);
    }
    auto result = args.traverse ? model.traverse(component, args.steps) : store::Document();
    result.history = source.history;
    context.record_history(result);
    context.progress.note(fmt::format(
        "drawing {} of {} ({})", counted(args.traverse ? result.row_count() : args.rows, "row"),
        counted(model.schema().width(), "column"), listed(model.schema().columns)));
    if (args.traverse) return write_document(context.output, result);
    const auto draw = [&](Index first, Index count) {
        context.progress.advance(static_cast<double>(first) / static_cast<double>(args.rows),
                                 "drawing");
        return model.sample({args.seed, first, count, component, !args.no_noise});
    };
    write_document(context.output, result, store::Blocks{args.rows, model.block_rows(), draw});
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
