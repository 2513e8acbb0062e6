#include "chain/chain.hpp"
#include "cli/runtime/main.hpp"
#include "store/layout.hpp"
#include "table/categories.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string model = "-";
    Index rows = 100;
    std::optional<Index> cluster;
    std::string class_name;
    Strings at;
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
        .option("class NAME", args.class_name,
                "draw from this class of a zero-shot model, seen or unseen")
        .repeated("at NAME=VALUE", args.at, "draw at this value of a covariate; may be repeated")
        .flag("no-noise", args.no_noise,
              "give the decoder's expected row for each code, without its noise")
        .flag("traverse", args.traverse, "write a latent traversal instead of a sample")
        .option("steps N", args.steps, "rows in the traversal of a normal variable",
                cli::between(2, 1000))
        .seed(args.seed)
        .check([&args](cli::Given& given) {
            if (args.traverse) {
                given.refuse({"rows", "seed", "no-noise"}, "with --traverse");
            } else {
                given.refuse({"steps"}, "without --traverse");
            }
        });
}

void run(Arguments& args, const cli::Context& context) {
    const auto source = context.read(args.model);
    auto model = chain::Chain::of(source);
    model.fix_covariates(args.at);
    if (model.clusters() == 0) context.given.refuse({"cluster"}, "to a model without clusters");
    if (model.classes().empty()) context.given.refuse({"class"}, "to a model without classes");
    const auto component =
        args.class_name.empty() ? args.cluster : position(model.classes(), args.class_name);
    if (!args.class_name.empty() && !component)
        throw UsageError("there is no class {}; those of {} are {}", in_quotes(args.class_name),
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
    const Strings columns = feature_names(model.schema());
    context.progress.note(fmt::format(
        "drawing {} of {} ({})", counted(args.traverse ? result.row_count() : args.rows, "row"),
        counted(std::ssize(columns), "column"), listed(columns)));
    if (args.traverse) return write_document(context.output, result);
    const auto draw = [&](Index first, Index count) {
        context.progress.advance(static_cast<double>(first) / static_cast<double>(args.rows),
                                 "drawing");
        return model.sample({args.seed, first, count, component, !args.no_noise});
    };
    write_blocks(context.output, result, args.rows, model.block_rows(), draw);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
