#include "cli/main.hpp"
#include "store/layout.hpp"
#include "synth/blobs.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string kind;
    bool float64 = false;
    synth::BlobOptions blobs;
};

void check(Arguments& args, cli::Given& given) {
    const Index weights = std::ssize(args.blobs.weights);
    if (weights > 0 && !given("clusters")) args.blobs.clusters = weights;
    if (weights > 0 && weights != args.blobs.clusters) {
        throw UsageError("--weights has {} for {}", counted(weights, "number"),
                         counted(args.blobs.clusters, "cluster"));
    }
    if (args.blobs.clusters == 1) given.refuse({"separation"}, "to one cluster");
    if (args.float64) args.blobs.type = Type::float64;
}

cli::Tool declare(Arguments& args) {
    return cli::Tool("latent-synth", "make data whose truth is known")
        .command(args.kind, {"blobs"})
        .output(store::Content::binary)
        .option("rows,n N", args.blobs.rows, "number of rows", cli::between(1, 1e12))
        .option("columns,d D", args.blobs.columns, "number of columns", cli::between(1, 1e7))
        .option("clusters,k K", args.blobs.clusters, "number of clusters", cli::between(1, 1e4))
        .option("separation X", args.blobs.separation,
                "distance between the two nearest centres, in standard deviations",
                cli::between(0, 1e30))
        .option("weights X,X,...", args.blobs.weights,
                "relative sizes of the clusters; equal by default", cli::above(0))
        .flag("float64", args.float64, "write float64, not float32")
        .seed(args.blobs.seed)
        .check([&args](cli::Given& given) { check(args, given); })
        .paragraph("Makes labelled data for tests, benchmarks and teaching.")
        .paragraph(
            "`blobs`: Each row comes from one of K spherical Gaussians of variance 1, picked at "
            "random by the weights. The centres are scattered at random in a cube. More rows with "
            "the same seed start with the same rows, about the same centres.")
        .reads("Nothing.")
        .writes(
            "A latent-h5(5) file with `/data`, and each row's cluster, from 0, in `/rows/label`.")
        .example("latent-synth blobs -k 5 | gmm-fit -k 5 | latent-score",
                 "Check that five clusters are found.")
        .example("latent-synth blobs -n 100000 -d 20 --weights 90,9,1 --separation 4 -o hard.h5",
                 "Make unequal clusters that overlap a little.")
        .see_also({"gmm-fit", "latent-sample", "latent-score"});
}

void run(Arguments& args, const cli::Context& context) {
    const synth::Blobs blobs(args.blobs);
    context.progress.note(fmt::format("{} of {} in {}", counted(args.blobs.rows, "row"),
                                      counted(args.blobs.columns, "column"),
                                      counted(args.blobs.clusters, "cluster")));
    store::Document result;
    context.sign(result);
    const auto make = [&](Index first, Index count) { return blobs.block(first, count); };
    write_document(context.output, result,
                   store::Blocks{args.blobs.rows, block_rows(args.blobs.columns), make});
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
