#include "base/phases.hpp"
#include "chain/model_only.hpp"
#include "chain/results.hpp"
#include "cli/networks.hpp"
#include "cli/runtime/main.hpp"
#include "formats/read/read.hpp"
#include "preprocess/column_ranges.hpp"
#include "table/cache.hpp"
#include "zsl/disclosure.hpp"
#include "zsl/elbo_changes.hpp"
#include "zsl/overlap.hpp"
#include "zsl/train.hpp"

namespace {

using namespace latent;

enum class Unlabeled { all, unseen };
Strings names(Unlabeled /*tag*/) {
    return {"all", "unseen"};
}

struct Arguments {
    std::string input;
    std::string attributes;
    std::string unlabeled;
    Unlabeled unlabeled_classes = Unlabeled::all;
    std::string from;
    zsl::Options train;
    chain::ResultOptions results{.embedding = false};
};

void check(Arguments& args, cli::Given& given) {
    if (!given("attributes") && !given("from"))
        throw UsageError("give the table of classes with --attributes");
    if (!given("unlabeled")) given.refuse({"unlabeled-classes"}, "without --unlabeled");
    if (args.unlabeled_classes == Unlabeled::unseen)
        args.train.unlabeled_classes = zsl::Candidates::unseen;
    if (given("model-only")) given.refuse({"embedding"}, "with --model-only");
    if (given("from"))
        given.refuse({"recipe", "margin", "latent", "hidden", "epochs", "batch-size",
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
        .input(args.input)
        .output(store::Content::binary)
        .file("attributes TABLE", args.attributes,
              "a row for each class: its name, then the numbers that describe it")
        .file("unlabeled FILE", args.unlabeled,
              "also learn from these rows, whose labels are never read")
        .option("unlabeled-classes", args.unlabeled_classes,
                "the classes that those rows may belong to")
        .file("from MODEL", args.from,
              "teach this model the rows of INPUT, which may be a few of each new class")
        .option("recipe", args.train.recipe, "the kind of model")
        .option("margin X", args.train.margin,
                "weight, from 0 to 1, of keeping a row away from the other classes",
                cli::between(0, 1))
        .option("epochs N", args.train.epochs,
                "passes over the rows; by default as many as are best for held-out classes",
                cli::between(0, 1e9))
        .option(
            "latent J", args.train.latent,
            "number of latent units; by default 400 or the number of columns, and 100 for `paper`",
            cli::between(1, 4096))
        .option("hidden N,N,...", args.train.hidden,
                "for `paper`, widths of the encoder's hidden layers, which the decoder mirrors; by "
                "default 1000,1000",
                cli::between(1, 1e6))
        .option("batch-size N", args.train.batch_size,
                "rows in a step; by default a 32nd of the rows, and up to 128 for `paper`",
                cli::between(1, 1e9))
        .option("learning-rate X", args.train.learning_rate,
                "Adam's learning rate; by default 0.004 over the root of J, and 0.0005 for `paper`",
                cli::above(0))
        .option("precision", args.train.precision,
                "for `paper`, what matrix products are rounded to, as in vae-train(1)")
        .flag("embedding", args.results.embedding,
              "also write each row's embedding, from which the row can be computed")
        .flag("model-only", args.results.model_only,
              "write only the model, and nothing that tells of a single row; see latent-tools(7)")
        .seed(args.train.seed)
        .resumable()
        .on_ranks()
        .check([&args](cli::Given& given) { check(args, given); });
}

/// Only the values are taken, after they have been through the stages that `input` has.
Rows read_unlabeled(const Arguments& args, const store::Document& input, const Table& table,
                    const cli::Context& context) {
    const auto behind = chain::stages_behind(input);
    const auto other = context.read(args.unlabeled, {table.schema.columns});
    if (!std::ranges::equal(behind, chain::stages_behind(other), {}, chain::identity,
                            chain::identity)) {
        throw Error("{} and {} are not embedded by the same model; pass both through latent-apply",
                    input.name, other.name);
    }
    const Table whole = other.table();
    return within(other.name, [&] {
        const Rows rows = context.cache_rows(match_columns(whole, table.schema).values);
        require_finite({rows, table.schema});
        context.report_columns(other, table.schema);
        ColumnRanges(*table.values).check({rows, table.schema}, other.name, context.progress);
        return cache_rows(without_training_rows(rows, *table.values, args.train.unlabeled_classes,
                                                context.progress));
    });
}

void run(Arguments& args, const cli::Context& context) {
    const auto earlier = args.from.empty() ? store::Document() : context.read(args.from);
    const auto described = args.attributes.empty()
                               ? earlier
                               : formats::read_class_table(args.attributes, context.progress);
    auto input = context.read_for(earlier, args.input);
    zsl::Examples examples{input.table(), {}};
    Record stage;
    zsl::Prior prior;
    if (args.from.empty()) {
        prior.classes = zsl::Classes::of(described);
    } else {
        stage = chain::stage_to_continue(earlier, input, {"zsl"});
        prior = zsl::Prior::load(stage);
        if (!args.attributes.empty()) prior.add_classes(described);
        examples.table = context.table_for(stage, input);
    }
    context.report_columns(input, examples.table.schema);
    within(input.name, [&] {
        examples.labels =
            prior.classes.join(*input.label_column(), described.name, context.progress);
        examples.table.values = context.cache_rows(examples.table.values);
        require_finite(examples.table);
    });
    if (!args.unlabeled.empty())
        examples.unlabeled = read_unlabeled(args, input, examples.table, context);
    if (args.results.model_only) {
        examples = within(input.name, [&] {
            return without_small_classes(examples, prior.classes, context.progress);
        });
    }
    const auto others = [&] {
        cli::Context::Inputs inputs{{"labels", {{}, {{"labels", Array::of(examples.labels)}}}},
                                    {"models of --from", stage}};
        prior.classes.save(inputs["attributes"]);
        if (examples.unlabeled)
            inputs["unlabelled rows"].values["checksum"] = checksum(*examples.unlabeled);
        return inputs;
    };
    Phases phases(context.progress);
    Progress& fitting = phases.next(share_of_fit);
    stage = context.fit(input, examples.table, others, [&] {
        Record fitted = args.from.empty()
                            ? zsl::train(examples, prior.classes, args.train, fitting)
                            : zsl::few_shot_update(stage, prior, examples, args.train, fitting);
        if (args.train.epochs == 0 && !context.given("epochs"))
            args.train.epochs.reset();  // or the history could not be run
        return fitted;
    });
    if (const auto scale = chain::AnomalyScale::load(stage))
        scale->shifted(elbo_changes(prior, stage, *examples.table.values)).save(stage);
    chain::write_fitted(context.output, input, examples.table, stage, args.results, phases.next(1));
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
