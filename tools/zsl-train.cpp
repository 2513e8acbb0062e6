#include "base/phases.hpp"
#include "chain/results.hpp"
#include "cli/networks.hpp"
#include "cli/runtime/main.hpp"
#include "cli/zsl_input.hpp"
#include "zsl/few_shot.hpp"
#include "zsl/train.hpp"

namespace {

using namespace latent;

enum class Unlabeled { all, unseen };
Strings names(Unlabeled /*tag*/) {
    return {"all", "unseen"};
}

struct Arguments {
    cli::ZslFiles files;
    Unlabeled unlabeled_classes = Unlabeled::all;
    Strings categorical;
    zsl::Options train;
    chain::ResultOptions results{.embedding = false};
};

void check(Arguments& args, cli::Given& given) {
    if (!given("attributes") && !given("from"))
        given.refuse({"unlabeled", "recipe", "margin", "latent", "hidden", "epochs", "batch-size",
                      "learning-rate", "precision"},
                     "without --attributes");
    if (!given("unlabeled")) given.refuse({"unlabeled-classes"}, "without --unlabeled");
    if (args.unlabeled_classes == Unlabeled::unseen)
        args.train.unlabeled_classes = zsl::Candidates::unseen;
    args.train.model_only = args.results.model_only;
    if (given("model-only")) given.refuse({"embedding"}, "with --model-only");
    if (given("from"))
        given.refuse({"categorical", "recipe", "margin", "latent", "hidden", "epochs", "batch-size",
                      "learning-rate", "precision"},
                     "with --from, which keeps the encoder");
    if (args.train.recipe != zsl::Recipe::paper) {
        given.refuse({"hidden", "precision"}, "without --recipe paper");
    } else if (args.train.epochs == 0) {
        throw UsageError("--recipe paper needs at least one epoch");
    }
    if (args.train.epochs == 0)
        given.refuse({"margin", "batch-size", "learning-rate"}, "with --epochs 0");
    cli::check_precision(given, args.train.precision);
}

cli::Tool declare(Arguments& args) {
    return cli::Tool("zsl-train", "learn to recognise classes from their descriptions")
        .input(args.files.input)
        .output(store::Content::binary)
        .categorical(args.categorical)
        .file("attributes TABLE", args.files.attributes,
              "a row for each class: its name, then the numbers that describe it; without it, the "
              "labels are the classes")
        .file("unlabeled FILE", args.files.unlabeled,
              "also learn from these rows, ignoring their labels (transductive)")
        .option("unlabeled-classes", args.unlabeled_classes,
                "the classes that those rows may belong to")
        .file("from MODEL", args.files.from, "update this model with the rows of INPUT (few-shot)")
        .option("recipe", args.train.recipe, "the kind of model")
        .option("margin X", args.train.margin,
                "weight of the margin against other classes, from 0 to 1; by default 1",
                cli::between(0, 1))
        .option("epochs N", args.train.epochs,
                "passes over the rows; by default chosen by cross-validation", cli::between(0, 1e9))
        .option("latent J", args.train.latent,
                "latent units; by default the columns, up to 400, or 100 for `paper`",
                cli::between(1, 4096))
        .option("hidden N,N,...", args.train.hidden,
                "for `paper`, widths of the hidden layers; by default 1000,1000",
                cli::between(1, 1e6))
        .option("batch-size N", args.train.batch_size,
                "rows in a step; by default a 32nd of them, or up to 128 for `paper`",
                cli::between(1, 1e9))
        .option("learning-rate X", args.train.learning_rate,
                "for Adam; by default 0.004/sqrt(J), or 0.0005 for `paper`", cli::above(0))
        .option("precision", args.train.precision,
                "for `paper`, precision of matrix products, as in vae-train(1)")
        .flag("embedding", args.results.embedding,
              "also write each row's embedding, from which the row can be computed")
        .flag("model-only", args.results.model_only,
              "write only the model, and nothing that tells of a single row; see latent-tools(7)")
        .seed(args.train.seed)
        .resumable()
        .on_ranks()
        .check([&args](cli::Given& given) { check(args, given); });
}

void run(Arguments& args, const cli::Context& context) {
    cli::ZslInput input(args.files, args.train, context);
    const zsl::Examples& examples = input.examples;
    Phases phases(context.progress);
    Progress& fitting = phases.next(cli::share_of_fit);
    const auto others = [&] { return input.checkpoint_inputs(); };
    const Record stage = context.fit(input.document, examples.table, others, [&] {
        if (!args.files.from.empty()) {
            auto update = few_shot_update(input.start, input.prior, examples, args.train, fitting);
            if (const auto scale = chain::AnomalyScale::load(input.start))
                scale->shifted(update.elbo_changes).save(update.stage);
            return std::move(update.stage);
        }
        auto trained = zsl::train(examples, input.prior.classes, args.train, fitting);
        args.train = trained.options;  // for /history
        return std::move(trained.stage);
    });
    chain::write_fitted(context.output, input.document,
                        args.results.model_only ? examples.table : input.table, stage, args.results,
                        phases.next(1));
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
