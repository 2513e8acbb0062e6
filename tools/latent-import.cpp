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
            .paragraph(
                "Reads tables and arrays, stacks their rows, and writes one latent-tools file. "
                "Every tool reads the same formats by the default rules; this one is for changing "
                "those rules, adding labels, and parsing a large table only once.")
            .paragraph(
                "COLUMNS is a list with commas. A column is given by its name, which may have "
                "commas too, or by its number from 1, or from -1 at the right; `3-7` is a range. "
                "Columns without names are called V1, V2 and so on. Features keep the order that "
                "they have in the first input.")
            .paragraph("# Which columns are features")
            .paragraph(
                "In a text table these columns become annotations, in `/rows`, and all others are "
                "features. The columns used and set aside are always printed.")
            .paragraph(
                "`text`: A column in which most cells are not numbers, unless those are all the "
                "same word. In any other column, a cell that is not a number is an error that "
                "names its file, line and column.")
            .paragraph(
                "`codes`: A column of whole numbers that would not survive as numbers: one has a "
                "leading zero, more than 15 digits, or the form +441234567890 or 2E10. Other codes "
                "look like measurements; set them aside with `--annotate`.")
            .paragraph(
                "`empty columns`: A named column without any value, in any format and in all "
                "inputs. A model that has it as a feature still finds it.")
            .paragraph(
                "`labels`: A column called label, class or target, in any case. It becomes "
                "`label`.")
            .paragraph(
                "`ids and dates`: A column called index, idx, name or row; one whose name starts "
                "or ends with the word id, uuid, date, datetime or timestamp; a first column that "
                "has no name in the header, which becomes `name`; and one that counts up by one "
                "over three rows or more.")
            .paragraph(
                "`results`: A column called cluster, elbo or log_likelihood, confidence beside "
                "cluster, prediction with its confidence, and probability_0 and the like, as "
                "latent-export(1) writes them.")
            .paragraph(
                "An annotation holds numbers only if each would be written back as it was typed, "
                "and else text: 007, 12.10 and $5 stay as they are. Except in ids, 2.0 and 1e-05 "
                "count as numbers.")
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
            .paragraph("# Several inputs")
            .paragraph(
                "Inputs must have the same features, which are matched by name, or by position if "
                "there are no names, as latent-apply(1) describes. An annotation that some inputs "
                "lack is empty for their rows.")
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
                 "unit length; `att_splits.mat:original_att` takes the others."})
            .reads(
                "The format is recognised by content, and any of them may be compressed with gzip "
                "or come through a pipe. Archives, files that are joined end to end, and formats "
                "that are not listed here, such as .xlsx, JSON, ARFF, RDS and Octave's text, are "
                "refused. Infinities are refused. An array may have up to 10 million columns. A "
                "sparse matrix stays sparse. latent-h5(5) has the other limits.")
            .reads(
                "`text`: Cells are separated by commas, tabs, semicolons, bars or white space, and "
                "may be quoted. The separator, the header and the decimal mark are worked out from "
                "the text. Titles above the table, comments that start with #, and empty rows are "
                "passed over; rows of empty cells within the table, and comments that may be rows, "
                "draw a warning. Numbers become float64. Thousands may be grouped, as in 1 234, "
                "1'234 or 1,23,456. 1,234 is read if other cells show which mark is decimal; what "
                "stays ambiguous is an error that names the option to give.")
            .reads(
                "`money and percentages`: If all numbers in a column of a text table have the same "
                "currency or percent sign, it is dropped: 17.3% becomes 17.3, and ($5) becomes -5. "
                "Mixed signs are an error. The file records each column's sign, or that it had "
                "none, and so does a model; a table with another is refused by them. An annotation "
                "keeps its signs, as text.")
            .reads(
                "`.npy, .npz and IDX`: `FILE:ARRAY` names one of several arrays in a .npz file. "
                "Numbers keep their type, except that float16 becomes float32 and booleans become "
                "bytes. The first dimension counts the rows. Arrays of N x H x W, N x H x W x C "
                "and N x 1 x H x W are images. A .npz file may also be a sparse matrix of SciPy, "
                "as csr, csc or coo.")
            .reads(
                "`HDF5`: `FILE:ARRAY` names a dataset, a list of records, or a sparse matrix in "
                "AnnData's form. Without that, the file must hold just one table of numbers, or be "
                "a latent-tools file. R and Julia write the dimensions in reverse, and loom has "
                "genes as rows, which `--transpose` undoes; loom's genes and cells keep their "
                "names. Text must be UTF-8. An enumeration is text, unless it is boolean. R's NA "
                "is a missing value in records and in the arrays of rhdf5. The attributes "
                "_FillValue, missing_value, scale_factor and add_offset of netCDF-4 are applied. "
                "Links and storage that lead to other files are refused.")
            .reads(
                "`pandas`: A frame or series from to_hdf(), which `FILE:KEY` names if there are "
                "several. The index becomes `name`. Text, categories and times, which stay counts "
                "of the unit that pandas stored, are annotations. Text needs the format `table`, "
                "since `fixed` pickles it. A MultiIndex is refused.")
            .reads(
                "`AnnData .h5ad`: X, dense or sparse. The index of obs becomes `name`, its columns "
                "become annotations, and the index of var names the columns. `FILE:raw`, "
                "`FILE:layers/counts` and `FILE:obsm/X_pca`, or just `FILE:X_pca`, take another "
                "matrix with the same annotations. A second column called A becomes A.1.")
            .reads(
                "`10x .h5`: The counts of Cell Ranger, with cells as rows, barcodes as `name`, and "
                "genes as columns. `--feature-type` takes antibodies, guides or peaks instead, or "
                "as well; so it does for a folder, and for a .h5ad file whose var has "
                "`feature_types`. A model, `--like` or the first input gets the types that it was "
                "made of. `FILE:GENOME` picks one of several genomes.")
            .reads(
                "`a folder of Cell Ranger`: Its matrix.mtx, barcodes.tsv, and features.tsv or "
                "genes.tsv, each perhaps with .gz, are read as one table, like the .h5 file. The "
                "names may include a sample, as in GEO's GSM1_matrix.mtx.gz; `FOLDER:GSM1` picks "
                "one of several.")
            .reads(
                "`MATLAB .mat`: Versions 4 to 7.3, dense or sparse. An array has the shape that "
                "MATLAB shows, so use `--transpose` if the observations are its columns. "
                "`FILE:NAME` names a variable, and `FILE:NAME.FIELD` a field of a struct. A cell "
                "array of texts can serve as labels.")
            .reads(
                "`Matrix Market`: Real, integer and pattern matrices, general or symmetric. For "
                "the matrix.mtx of Cell Ranger, name its folder.")
            .reads(
                "`LIBSVM`: The labels become `label`. Indices count from 1, unless one is 0; index "
                "7 is the column V7. Columns of zeros are added to fit a model, `--like` or the "
                "first input, so name the widest input first. With `--separator`, the file is "
                "taken for a text table.")
            .reads(
                "`a folder of images`: Its .png, .jpg and .jpeg files, also those in subfolders, "
                "in the order of their paths. File names become `name`, and subfolders `label`. "
                "Values are bytes, in three channels unless all images are grey. Transparent parts "
                "are white, and images are turned upright by their EXIF orientation. `--resize` "
                "averages over areas, and does not keep proportions.")
            .reads(
                "`labels and annotations`: One value per row, number or text: an array in any of "
                "those formats, or text with a value on each line under an optional heading. "
                "`FILE:COLUMN` takes one column of a text table, and `FILE:obs/COLUMN` one of a "
                ".h5ad file.")
            .writes(
                "A latent-h5(5) file with `/data`, `/columns` and `/rows`; or with `/embedding`, "
                "`/embedding_logvar` and `/rows`.")
            .example(
                "latent-import train-images-idx3-ubyte.gz t10k-images-idx3-ubyte.gz \\\n    "
                "--labels train-labels-idx1-ubyte.gz \\\n    --labels t10k-labels-idx1-ubyte.gz -o "
                "images.h5",
                "Stack the two halves of Fashion-MNIST.")
            .example(
                "latent-import --label Species --drop Sepal.Width iris.csv | gmm-fit -k 3 |\n    "
                "latent-score",
                "Name the label, and leave a column out.")
            .example(
                "latent-import usps.h5:/train/data --labels usps.h5:/train/target \\\n    "
                "--image-shape 16,16 -o digits.h5",
                "Take data and labels from one HDF5 file.")
            .example(
                "latent-import --one-hot Species iris.csv -o coded.h5\nlatent-import --like "
                "coded.h5 new.csv -o new.h5",
                "Use a column of text as features, and read later rows the same way.")
            .reference(
                "Y. Xian, C. H. Lampert, B. Schiele and Z. Akata, Zero-shot learning: a "
                "comprehensive evaluation of the good, the bad and the ugly, IEEE TPAMI 41(9), "
                "2019.")
            .see_also({"latent-export", "latent-info"});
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
