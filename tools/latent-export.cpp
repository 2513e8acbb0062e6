#include "cli/main.hpp"
#include "formats/export.hpp"
#include "store/input.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::optional<formats::ExportFormat> format;
    formats::ExportOptions options;
};

cli::Tool declare(Arguments& args) {
    const auto content = [&args](const std::string& path) {
        args.options.format = args.format ? *args.format : formats::format_for(path);
        return args.options.format == formats::ExportFormat::npy ? store::Content::binary
                                                                 : store::Content::text;
    };
    return cli::Tool("latent-export", "write results as CSV, TSV or a NumPy array")
        .input(args.input)
        .output(content)
        .option("format", args.format, "by default from the extension of the output, and else csv")
        .option("array PATH", args.options.array,
                "write only this, such as `data`, `embedding`, `rows`, `rows/cluster` or "
                "`model/0/means`")
        .option("columns NAMES", args.options.columns, "write only these columns, in this order")
        .paragraph("Writes what a file holds in a format that other programs read.")
        .paragraph(
            "A table has a header, and a line for each row in input order. Its columns are the "
            "annotations and results of `/rows`, then the data, the embedding (z1, z2, ...) and "
            "the probabilities (probability_0, ...), as far as the file has them. "
            "A .npy file holds one array in its own type: by default the data, or else the "
            "embedding.")
        .reads("A latent-h5(5) file, or anything else that latent-import(1) reads.")
        .writes(
            "Numbers take the fewest digits that read back exactly, and a gap is NaN. Text is "
            "UTF-8, in quotation marks. "
            "Text that a spreadsheet would run as a formula, because it starts with =, +, - or @, "
            "gets an apostrophe in front, which latent-import(1) removes again.")
        .example("gmm-fit -k 3 iris.csv | latent-export > clusters.csv",
                 "Write each row's annotations and cluster.")
        .example("vae-train iris.csv | latent-export -o embedding.npy",
                 "Hand an embedding to NumPy.")
        .example("latent-export --array model/0/means model.h5", "Print the means of a mixture.")
        .see_also({"latent-import", "latent-info"});
}

void run(Arguments& args, const cli::Context& context) {
    // FILE:ARRAY means the same as --array.
    const store::Location location(args.input);
    if (!location.array.empty()) context.given.refuse({"array"}, "with FILE:ARRAY");
    auto document = context.read(args.input);
    if (!location.array.empty()) document.rows = {};
    export_document(context.output, document, args.options, context.progress);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
