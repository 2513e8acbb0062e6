#include "cli/declare/reading_options.hpp"
#include "cli/runtime/main.hpp"
#include "formats/write/export.hpp"
#include "store/io/input.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    formats::ExportOptions options;
};

void check(const Arguments& args, cli::Given& given) {
    if (given("into")) {
        given.refuse({"format"}, "with --into");
        cli::check_table_options(args.options.read);
    } else {
        given.refuse(cli::table_options, "without --into; read the input with latent-import");
        given.refuse({"ignore-features"}, "without --into");
    }
    if (!store::Location(args.input).array.empty())
        given.refuse({"array", "into"}, "with FILE:ARRAY");
}

cli::Tool declare(Arguments& args) {
    const auto tool =
        cli::Tool("latent-export", "write results as a table, NumPy arrays or AnnData")
            .input(args.input)
            .output([&args](const std::string& path) { return choose_format(args.options, path); })
            .option("format", args.options.format,
                    "by default from the extension of the output, and else csv")
            .option("array PATH", args.options.array,
                    "write only this, such as `embedding`, `rows` or `model/0/means`")
            .option("columns NAMES", args.options.columns,
                    "write only these columns, in this order")
            .file("into ORIGINAL", args.options.original,
                  "add the results to a copy of this text table or .h5ad file")
            .flag("ignore-features", args.options.ignore_features,
                  "do not compare the features of ORIGINAL")
            .check([&args](cli::Given& given) { check(args, given); });
    return cli::with_table_options(tool, args.options.read);
}

void run(Arguments& args, const cli::Context& context) {
    auto document = context.read(args.input);
    // FILE:ARRAY means the same as --array.
    if (!store::Location(args.input).array.empty()) document.rows = {};
    export_document(context.output, document, args.options, context.progress);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
