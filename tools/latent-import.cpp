#include "cli/declare/reading_options.hpp"
#include "cli/runtime/main.hpp"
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
    if (given("like"))
        given.refuse({"columns", "one-hot", "join"}, "with --like, which sets the columns");
    if (args.inputs.size() < 2) given.refuse({"join"}, "without several INPUTs");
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
    return with_import_options(
               cli::Tool("latent-import", "turn tables and arrays into a latent-tools file"),
               args.import)
        .if_given("join", args.import.join,
                  "stack tables whose columns differ: keep those that all have, or all")
        .inputs(args.inputs)
        .output(store::Content::binary)
        .check([&args](cli::Given& given) { check(args, given); });
}

void run(Arguments& args, const cli::Context& context) {
    auto document = formats::import_files(args.inputs, args.import, context.progress);
    context.report_columns(document, document.has_table() ? document.table().schema : Schema());
    context.record_history(document);
    write_document(context.output, document);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
