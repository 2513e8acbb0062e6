#include "cli/runtime/main.hpp"
#include "store/layout.hpp"
#include "synth/synth.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string kind;
    bool float64 = false;
    std::optional<Index> rows;
    synth::BlobOptions blobs;
    synth::Sprites sprites;
};

void check(Arguments& args, cli::Given& given) {
    if (args.kind == "sprites") {
        given.refuse({"columns", "clusters", "separation", "weights", "float64"}, "to sprites");
        if (args.rows) {
            args.sprites.seed = args.blobs.seed;
        } else {
            given.refuse({"seed"}, "to all the sprites; draw some with --rows");
        }
        return;
    }
    given.refuse({"size"}, "to blobs");
    args.rows = args.blobs.rows = args.rows.value_or(args.blobs.rows);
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
        .command(args.kind, {"blobs", "sprites"})
        .output(store::Content::binary)
        .option("rows,n N", args.rows,
                "number of rows; by default 1,000 blobs, or each sprite once",
                cli::between(1, 1e12))
        .option("columns,d D", args.blobs.columns, "number of columns", cli::between(1, 1e7))
        .option("clusters,k K", args.blobs.clusters, "number of clusters", cli::between(1, 1e4))
        .option("separation X", args.blobs.separation,
                "distance between the two nearest centres, in standard deviations",
                cli::between(0, 1e30))
        .option("weights X,X,...", args.blobs.weights,
                "relative sizes of the clusters; equal by default", cli::above(0))
        .flag("float64", args.float64, "write float64, not float32")
        .option("size N", args.sprites.size, "for `sprites`, pixels along a side",
                cli::between(4, 1024))
        .seed(args.blobs.seed)
        .check([&args](cli::Given& given) { check(args, given); });
}

void run(Arguments& args, const cli::Context& context) {
    store::Document result;
    context.record_history(result);
    if (args.kind == "sprites") {
        const Index rows = args.rows.value_or(synth::Sprites::combinations());
        const Index size = args.sprites.size;
        context.progress.note(
            fmt::format("{} of {}", counted(rows, "image"), describe({size, size})));
        const auto make = [&](Index first, Index count) {
            return args.sprites.block(first, count);
        };
        return write_blocks(context.output, result, rows, block_rows(size * size), make);
    }
    const synth::Blobs blobs(args.blobs);
    context.progress.note(fmt::format("{} of {} in {}", counted(args.blobs.rows, "row"),
                                      counted(args.blobs.columns, "column"),
                                      counted(args.blobs.clusters, "cluster")));
    const auto make = [&](Index first, Index count) { return blobs.block(first, count); };
    write_blocks(context.output, result, args.blobs.rows, block_rows(args.blobs.columns), make);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
