#include "cli/declare/reading_options.hpp"
#include "cli/runtime/main.hpp"
#include "embed/embed.hpp"

namespace {

using namespace latent;

struct Arguments {
    Strings inputs;
    std::string folder;
    std::string text;
    std::string files;
    embed::EncoderOptions encoder;
    embed::InputOptions input;
};

void check(Arguments& args, cli::Given& given) {
    if (!given("encoder")) throw UsageError("name the folder of a model with --encoder");
    if (given("text")) given.refuse({"files", "skip-unreadable"}, "with --text");
    if (!given("text") && !given("files")) {
        Strings for_tables = cli::table_options;
        std::ranges::replace(for_tables, std::string("encoding"), std::string("label"));
        given.refuse(for_tables, "without --text or --files");
    }
    cli::check_table_options(args.input.read);
    args.input.read.text_column = given("text") ? args.text : args.files;
    if (given("label") && args.input.read.roles.label == args.input.read.text_column)
        throw UsageError("--label cannot name the column that is embedded");
    args.input.column_names_files = given("files");
}

cli::Tool declare(Arguments& args) {
    const auto tool =
        cli::Tool("latent-embed", "turn images or texts into features with a pretrained network")
            .inputs(args.inputs)
            .output(store::Content::binary)
            .file("encoder FOLDER", args.folder, "the folder of an ONNX model")
            .option("text COLUMN", args.text, "embed the texts in this column of a table")
            .option("files COLUMN", args.files, "embed the files that this column of a table names")
            .option("label COLUMN", args.input.read.roles.label, "the column that holds the labels")
            .flag("skip-unreadable", args.input.skip_unreadable,
                  "leave out files that cannot be read, with a warning for each")
            .option("pooling", args.encoder.pooling,
                    "average the tokens, or take the first; by default as the folder says")
            .option("tensor NAME", args.encoder.tensor, "the output of the model to use")
            .option("max-tokens N", args.encoder.max_tokens,
                    "cut longer texts short; by default as the folder says, or 256",
                    cli::at_least(1))
            .option("prefix TEXT", args.encoder.prefix,
                    "put this before each text, as E5 needs `query: `")
            .check([&args](cli::Given& given) { check(args, given); });
    return cli::with_table_options(tool, args.input.read);
}

/// The readers' messages point to options of latent-import, which refuses a table of only texts.
embed::Inputs read_inputs(const Arguments& args, bool images, Progress& progress) {
    try {
        return {args.inputs, images, args.input, progress};
    } catch (const Error& error) {
        std::string message = error.what();
        for (const auto& name : cli::table_options) {
            const std::string option = "--" + name;
            message = replace_all(message, fmt::format("latent-import {}", option), option);
        }
        throw Error("{}", message);
    }
}

void run(Arguments& args, const cli::Context& context) {
    const auto encoder = embed::load_encoder(args.folder, args.encoder, context.progress);
    const bool images = encoder->takes_images();
    if (images) context.given.refuse({"text", "max-tokens", "prefix"}, "to an encoder of images");
    embed::Inputs inputs = read_inputs(args, images, context.progress);
    const store::Document& document = inputs.document;
    context.progress.note(fmt::format("{}: {}; passing along {}", document.name,
                                      counted(document.row_count(), images ? "image" : "text"),
                                      listed(document.rows.names())));
    context.record_history(inputs.document);
    write_embeddings(context.output, inputs, *encoder, context.progress);
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
