#include "cli/network_input.hpp"
#include "cli/runtime/main.hpp"
#include "vade/cluster.hpp"
#include "vade/init/methods.hpp"

namespace {

using namespace latent;

struct Arguments {
    cli::NetworkArguments network;
    std::optional<Index> clusters;
    vade::Options fit;
    chain::ResultOptions results;
};

void check(const Arguments& args, cli::Given& given) {
    if (given("components")) given.refuse({"resolution"}, "with -k");
    if (given("from")) given.refuse({"pretrain-epochs"}, "with --from");
    if (args.fit.recipe == vade::Recipe::paper)
        given.refuse({"start-weight", "neighbour-weight", "no-image-prior", "resolution"},
                     "with --recipe paper");
    if (given("model-only")) given.refuse({"probabilities"}, "with --model-only");
    check_network_options(given, args.fit.design, args.fit.precision);
}

cli::Tool declare(Arguments& args) {
    cli::Tool tool("vade-cluster",
                   "cluster with a variational autoencoder whose prior is a mixture");
    tool.input(args.network.input)
        .output(store::Content::binary)
        .option("components,k K", args.clusters, "number of clusters; by default it is chosen",
                cli::between(1, vade::max_clusters))
        .option("resolution X", args.fit.resolution, "without -k, about X times as many clusters",
                cli::above(0))
        .option("recipe", args.fit.recipe, "the recipe that clusters best, or the published one")
        .option("restarts N", args.fit.restarts, "independent runs, ranked without labels",
                cli::at_least(1))
        .file("from MODEL", args.network.from,
              "warm start from this VAE, and from its clusters if it has a level with K")
        .option("sample N", args.fit.sample,
                "most rows to find the clusters in; by default all that fit in memory",
                cli::at_least(2))
        .option("pretrain-epochs N", args.fit.pretrain_epochs,
                "most epochs of pre-training; by default up to 7,500 steps' worth",
                cli::between(0, 1e9))
        .option("epochs N", args.fit.epochs,
                "epochs with the mixture; by default enough to learn the clusters",
                cli::between(1, 1e9))
        .option("batch-size N", args.fit.batch_size,
                "rows in a step; by default as for vae-train(1)", cli::between(1, 1e9))
        .option("learning-rate X", args.fit.learning_rate,
                "Adam's peak learning rate; by default as for vae-train(1)", cli::above(0))
        .option("start-weight X", args.fit.start_weight,
                "weight of the pseudo-label loss, which keeps the initial clusters",
                cli::between(0, 1e6))
        .option("neighbour-weight X", args.fit.neighbour_weight,
                "weight of the loss that gives a row's neighbours its cluster",
                cli::between(0, 1e6))
        .flag("no-image-prior", args.fit.no_image_prior,
              "compare images by their pixels, even if their edges cluster better")
        .option("latent J", args.fit.design.latent, "number of latent units; by default up to 10",
                cli::between(1, 1e5));
    return with_network_options(tool, args.network, args.fit.design, args.fit.precision)
        .flag("probabilities", args.results.probabilities,
              "also write each row's probability for every cluster")
        .flag("model-only", args.results.model_only,
              "write only the model, with nothing about single rows")
        .seed(args.fit.seed)
        .resumable()
        .on_ranks()
        .check([&args](cli::Given& given) { check(args, given); });
}

void run(Arguments& args, const cli::Context& context) {
    cli::NetworkInput input(args.network, args.fit.design, {"vae", "vae-mixture", "vade"}, context);
    args.fit.clusters = args.clusters.value_or(0);
    std::optional<vade::WarmStart> warm_start;
    if (input.model) {
        const auto loaded = chain::load_stage(input.start);
        if (!loaded->latent_spec().categoricals().empty())
            throw Error("{} has categorical latents, which cannot have a mixture prior",
                        args.network.from);
        if (!args.clusters && !args.fit.resolution) args.fit.clusters = loaded->clusters();
        warm_start = vade::WarmStart{.model = *input.model, .stage = input.start};
        if (args.fit.clusters > 0 && loaded->clusters() == args.fit.clusters)
            warm_start->prior = loaded->prior();
    }
    if (args.fit.recipe == vade::Recipe::paper && args.fit.clusters == 0)
        throw UsageError("--recipe paper must be told the number of clusters with -k");
    input.fit(context, args.results, [&](Progress& progress) {
        const vade::Result result =
            cluster(input.training, input.summary, args.fit, progress, std::move(warm_start));
        args.fit = result.options;  // for /history
        return result.stage;
    });
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
