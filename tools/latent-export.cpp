#include "cli/runtime/main.hpp"
#include "cli/tables.hpp"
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
        cli::check_table_options(args.options.into.read);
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
                    "write only this, such as `data`, `embedding`, `rows`, `rows/cluster` or "
                    "`model/0/means`")
            .option("columns NAMES", args.options.columns,
                    "write only these columns, in this order")
            .file("into ORIGINAL", args.options.original,
                  "write a copy of this text table or .h5ad file, with the results added")
            .flag("ignore-features", args.options.into.ignore_features,
                  "do not check that ORIGINAL has the values that the results were computed from")
            .check([&args](cli::Given& given) { check(args, given); })
            .paragraph("Writes what a file holds in a format that other programs read.")
            .paragraph(
                "`csv and tsv`: A header, and a line for each row in input order. The columns are "
                "the annotations and results of `/rows`, then the data, the embedding (z1, z2, "
                "...) and the probabilities (probability_0, ...), as far as the file has them.")
            .paragraph(
                "A model's means and covariances are headed by the columns that a mixture was "
                "fitted to, or by z1, z2, ... for a prior. A covariance matrix is one line, with a "
                "column A:B for each pair. Columns without names, as in a network's weights, are "
                "V1, V2, ...")
            .paragraph(
                "`npy`: One array in its own type: by default the data, or else the embedding.")
            .paragraph(
                "`npz`: The data, results, model and history, each array under its path in "
                "latent-h5(5), such as `embedding`, `rows/cluster` or `model/0/means`. Text is "
                "NumPy's unicode, so no pickle is needed. It is padded to the longest cell, and "
                "refused if that takes over 16 MiB and more than 8 times the room of the mean cell "
                "plus 16 characters. Sparse data become dense, and the arrays pass through TMPDIR.")
            .paragraph(
                "`h5ad`: AnnData. The data are `X`, dense or sparse as they were, and their "
                "columns the index of `var`. `/rows` is `obs`, with `name` as its index and "
                "`cluster` as a categorical; a slash in a name becomes an underscore. `obsm` has "
                "`X_latent`, `X_latent_logvar` and `probabilities`. The model's arrays and the "
                "history are in `uns/latent_tools`.")
            .paragraph("# Adding results to your own file")
            .paragraph(
                "`--into` leaves ORIGINAL as it is, and writes a copy that also has the results: "
                "`/rows`, the embedding and the probabilities, or what `--array` and `--columns` "
                "choose. Annotations that came from ORIGINAL are not added again. Where ORIGINAL "
                "already uses a name, the new one ends in _2, _3 and so on.")
            .paragraph(
                "Both files must have the same rows. If they share an id, a column in which every "
                "row has a value of its own, but for row names that just count, the rows may be in "
                "any order. Otherwise they are taken in order. Either way, the annotations that "
                "the files share must agree, and the features of ORIGINAL must be those that the "
                "results were computed from, as their fingerprints show. For results on other "
                "rows, use latent-apply(1).")
            .paragraph(
                "Features cannot be compared if ORIGINAL lacks some of them, or after "
                "latent-select(1); an id is then needed. `--ignore-features` lifts both demands, "
                "as for a table that has been normalised since. Rows are also taken in order, with "
                "a warning, if the results come from an array without names or have no "
                "fingerprints.")
            .paragraph(
                "`text`: Cells are appended to the header, if there is one, and to each row, with "
                "the table's own separator, decimal mark and encoding. Missing values are filled "
                "from the output of `latent-apply --impute`, in the columns of the same names, if "
                "their other values agree. All else stays. The table is read with the options that "
                "latent-import(1) was given for it, such as `--encoding` and `--missing`, unless "
                "they are given here. Those for its layout are dropped if its first line has "
                "changed.")
            .paragraph(
                "`h5ad`: The results go in `obs` and `obsm`, and all else stays. The features may "
                "be those of `X`, `raw`, a layer or an entry of `obsm`. The file must be from "
                "anndata 0.7 or later. Links to other files are never followed.")
            .reads("A latent-h5(5) file, or anything else that latent-import(1) reads.")
            .writes(
                "Numbers take the fewest digits that read back exactly, and a missing one is NaN. "
                "Text is UTF-8, in quotation marks. Text that a spreadsheet would run as a "
                "formula, because it starts with =, +, - or @, gets an apostrophe in front, which "
                "latent-import(1) removes again.")
            .example("gmm-fit -k 3 iris.csv | latent-export > clusters.csv",
                     "Write each row's annotations and cluster.")
            .example("vae-train iris.csv | latent-export -o embedding.npy",
                     "Hand an embedding to NumPy.")
            .example("gmm-fit -k 3 iris.csv | latent-export --into iris.csv -o clustered.csv",
                     "Add the clusters to a copy of the table.")
            .example(
                "latent-export iris.csv -o iris.h5ad\nvae-train iris.csv | latent-export --into "
                "iris.h5ad -o embedded.h5ad",
                "Make an AnnData file, and add an embedding to a copy of it.")
            .example("latent-export --array model/0/means model.h5",
                     "Print the means of a mixture.")
            .see_also({"latent-import", "latent-info"});
    return cli::with_table_options(tool, args.options.into.read);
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
