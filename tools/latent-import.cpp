#include "cli/runtime/main.hpp"
#include "cli/tables.hpp"
#include "formats/read/import.hpp"
#include "store/layout.hpp"

namespace {

using namespace latent;

struct Arguments {
    Strings inputs;
    formats::ImportOptions import;
};

void check(Arguments& args, cli::Given& given) {
    cli::check_table_options(args.import.read);
    if (given("labels")) given.refuse({"label"}, "with --labels");
    if (given("label-from-filename"))
        given.refuse({"label", "labels", "splits"}, "with --label-from-filename");
    if (given("like")) given.refuse({"columns", "one-hot"}, "with --like, which sets the columns");
    if (given("splits")) {
        given.refuse({"label", "labels", "transpose", "embedding"}, "with --splits");
        if (args.inputs.size() > 1) throw UsageError("--splits goes with one INPUT");
    }
    if (args.import.read.images.resize.size() > 2)
        throw UsageError("--resize must be HEIGHT,WIDTH or one number for both");
    if (given("embedding")) {
        if (args.inputs != Strings{"-"})
            throw UsageError("--embedding takes the place of INPUT; give only one of them");
        args.inputs.clear();
        given.refuse({"image-shape", "one-hot", "like"}, "with --embedding");
    } else {
        given.refuse({"logvar"}, "without --embedding");
    }
    const auto extents = args.import.image_shape.size();
    if (extents == 1 || extents > 3)
        throw UsageError("--image-shape must be HEIGHT,WIDTH or HEIGHT,WIDTH,CHANNELS");
}

cli::Tool declare(Arguments& args) {
    formats::ReadOptions& read = args.import.read;
    const auto tool =
        cli::Tool("latent-import", "turn tables and arrays into a latent-tools file")
            .inputs(args.inputs)
            .output(store::Content::binary)
            .option("label COLUMN", read.roles.label, "the column that holds the labels")
            .files("labels FILE", args.import.labels,
                   "read the labels from a file; repeat it to stack several")
            .flag("label-from-filename", args.import.label_from_filename,
                  "label the rows of each input with its name, less folder and extension")
            .file("splits FILE", read.splits,
                  "the att_splits.mat that goes with the res101.mat of a zero-shot benchmark")
            .files("rows NAME=FILE", args.import.lists,
                   "read the annotation NAME from a file; may be repeated")
            .file("embedding FILE", args.import.embedding,
                  "in place of INPUT, the codes that a model of another program gave the rows")
            .file("logvar FILE", args.import.log_variances,
                  "the log-variances that go with those, for elbo-decompose(1)")
            .option("columns COLUMNS", read.roles.columns,
                    "use these columns as the features, whatever the default rules say")
            .option("drop COLUMNS", read.roles.drop, "leave these columns out")
            .option("annotate COLUMNS", read.roles.annotate,
                    "keep these columns as annotations, not as features")
            .option("one-hot COLUMNS", read.roles.one_hot,
                    "turn each of these columns into a feature of 1 and 0 for each of its levels")
            .file("like FILE", args.import.like,
                  "give the result the columns and one-hot levels of this earlier import or model")
            .flag("transpose", read.transpose,
                  "the input has a column for each observation; it is turned before anything else")
            .option("image-shape H,W[,C]", args.import.image_shape,
                    "the rows are images of this height, width and number of channels",
                    cli::at_least(1))
            .option("resize H[,W]", read.images.resize,
                    "stretch the images of a folder to this height and width", cli::between(1, 1e7))
            .flag("grey", read.images.grey, "turn the images of a folder grey")
            .option("feature-type TYPES", read.feature_types,
                    "the features to take from Cell Ranger, such as `Antibody Capture`, or `all`; "
                    "by default the genes")
            .flag(
                "keep-totals", read.text.keep_totals,
                "take a line of a text table as a row even if it is the sum or the mean of others")
            .flag("ignore-signs", read.ignore_signs,
                  "do not record the currency and percent signs of the columns, nor that they have "
                  "none")
            .check([&args](cli::Given& given) { check(args, given); })
            .section(
                {"# Missing values",
                 "One rule holds for all formats, and for features, labels and other annotations "
                 "alike. An empty cell is missing, and so are ?, NA, na, N/A, n/a, #N/A, <NA>, "
                 "NaN, nan, NULL, null and None, spelled just so, and the words of `--missing`. A "
                 "number among those, such as -999, is missing however it is written. A missing "
                 "number becomes NaN, and missing text becomes empty, with a note. Only ids stay "
                 "as they were typed.",
                 "# Lines that are not rows",
                 "A line of a text table that is the sum or the mean of others in all its features "
                 "is refused, whatever it is called: totals above or below the table, or with each "
                 "group of rows. Rounding is allowed for, and a match that may well be chance does "
                 "not count, as the sum of two rows, or of up to five in one column. A line at "
                 "either end that is the sum in most features, but not all, draws a warning.",
                 "Also refused are a second header, a line of units, and a last line without "
                 "numbers whose text is unlike that above it, as a footnote is. Each message gives "
                 "the `--skip` that leaves the line out. Lines are counted as an editor counts "
                 "them.",
                 "A first line of numbers is the header if they are years, pandas' 0, 1, 2, or "
                 "four or more at even steps, or if it has a name such as id or label. If it is "
                 "otherwise unlike the lines below, as doses and hours are, `--header` must be "
                 "given."})
            .section(
                {"# Categories",
                 "`--one-hot site` adds the features `site=north`, `site=south` and so on after "
                 "the others, for the levels of all inputs in sorted order, up to 10,000. A "
                 "missing value is missing in each of them. The column itself stays as an "
                 "annotation. With more than 64 levels and a million values the data is stored "
                 "sparse. Beyond 1,000 levels, rows times levels may be at most 100 million.",
                 "`--like FILE` reads a later table for a model of the earlier one. The result has "
                 "the features of FILE in their order, also for levels that no longer occur. "
                 "Further columns of numbers are left out, with a note. A missing column or an "
                 "unknown level is an error. Options such as `--label` and `--resize` must be "
                 "given again.",
                 "# Zero-shot benchmarks",
                 "`latent-import res101.mat --splits att_splits.mat` reads the files that Xian, "
                 "Lampert, Schiele and Akata published. Each image becomes a row. Its `label` is "
                 "the name of its class, and its `split` is trainval, test_seen or test_unseen, "
                 "for `latent-select --where`. Every row must be in just one of those lists. "
                 "`zsl-train --attributes att_splits.mat` takes the attributes `att`, which have "
                 "unit length; `att_splits.mat:original_att` takes the others."});
    return cli::with_table_options(tool, read);
}

void run(Arguments& args, const cli::Context& context) {
    auto document = formats::import_files(args.inputs, args.import, context.progress);
    context.report_columns(document, document.table().schema);
    context.record_history(document);
    write_document(context.output, document);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
