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
                  "label each input's rows with its file name")
            .file("splits FILE", read.splits,
                  "the att_splits.mat for a zero-shot benchmark's res101.mat")
            .files("rows NAME=FILE", args.import.lists,
                   "read the annotation NAME from a file; may be repeated")
            .file("embedding FILE", args.import.embedding,
                  "in place of INPUT, latent codes from another program")
            .file("logvar FILE", args.import.log_variances,
                  "their log-variances, for elbo-decompose(1)")
            .option("columns COLUMNS", read.roles.columns, "use just these columns as the features")
            .option("drop COLUMNS", read.roles.drop, "leave these columns out")
            .option("annotate COLUMNS", read.roles.annotate,
                    "keep these columns as annotations, not as features")
            .option("one-hot COLUMNS", read.roles.one_hot,
                    "one-hot encode these categorical columns")
            .file("like FILE", args.import.like,
                  "use the columns and categories of this import or model")
            .flag("transpose", read.transpose, "transpose the input before anything else")
            .option("image-shape H,W[,C]", args.import.image_shape,
                    "the rows are images of this shape", cli::at_least(1))
            .option("resize H[,W]", read.images.resize, "resize the images of a folder",
                    cli::between(1, 1e7))
            .flag("grey", read.images.grey, "convert the images of a folder to greyscale")
            .option("feature-type TYPES", read.feature_types,
                    "Cell Ranger's types to take, or `all`; by default genes")
            .flag("keep-totals", read.text.keep_totals,
                  "keep lines that are sums or means of others")
            .flag("ignore-signs", read.ignore_signs,
                  "do not record or check currency and percent signs")
            .check([&args](cli::Given& given) { check(args, given); });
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
