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
        .check([&args](cli::Given& given) { check(args, given); })
        .section(
            {"# Recipes",
             "`default`: A linear encoder. The columns are standardised. If they are many and of "
             "like spread they may share one scale instead, or, if none is negative, be divided by "
             "the row's total and taken as logarithms. They are cut to J principal axes, made "
             "round within classes, and refined on the margin loss. The decoder is the "
             "least-squares way back. A Gaussian process then foretells from the attributes either "
             "the means of the classes, or their variances too, or only how far their rows depart "
             "from the typical class in each column; the last suits faults seen through sensors. "
             "These choices are rehearsed 5 to 20 times over, on up to 16,384 rows; `-v` shows "
             "each. A simpler choice gives way only to a gain beyond its standard error. So if no "
             "epoch clearly helps, none is run, and `--margin` has no effect.",
             "`paper`: The published model: networks of two hidden layers, with a fifth of the "
             "encoder's units dropped in training, a squared reconstruction error that is averaged "
             "over the scaled columns, and means and log-variances that are linear in the "
             "attributes. It is rehearsed once. It is slower and, where we have measured, less "
             "accurate.",
             "# Unlabelled rows",
             "The default recipe shares the rows out among the classes and moves the Gaussians to "
             "match, for 20 rounds of EM. It learns the sizes of the classes as it goes, so they "
             "may be very unequal, or empty. That gains on average, but a tiny class beside a "
             "large one can lose. Predictions do not use those sizes. The rows should be like "
             "those that you will classify: if none is of an unseen class, later rows of those "
             "classes are recognised somewhat less well. `paper` trains for up to ten more epochs, "
             "on reconstruction and on sharpened guesses; these push towards equal sizes.",
             "An unlabelled row that is also a training row is left out with a warning, and is an "
             "error if it is said to be unseen. This is not checked if more than 1% of the "
             "training rows are repeats.",
             "# A few labelled rows",
             "With `--from`, the encoder stays as it is, and the model's record of each class is "
             "updated with the new rows. A class moves from where its attributes put it towards "
             "its rows, the further the more it has; the others keep what their own rows said. "
             "Such classes still count as unseen, so `zsl-predict --candidates unseen` chooses "
             "among them. `--attributes` may add classes. A `paper` model gets the default "
             "recipe's prior. The scale of anomalies then stands for the earlier rows and the new "
             "ones together. For a `paper` model it is only a rough estimate, which flags too "
             "many."});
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
