#include "cli/declare/reading_options.hpp"

namespace latent::cli {

Tool with_table_options(Tool tool, formats::ReadOptions& read) {
    return tool.option("separator", read.text.separator, "the delimiter of a text table")
        .option("decimal", read.text.decimal,
                "the decimal mark; the other mark may then group thousands")
        .option("header", read.text.header, "whether a text table starts with column names")
        .option("skip LINES", read.text.skip,
                "lines to skip: the first `2`, the last `-1`, numbers `8..9`, or `2,-1`")
        .option("encoding NAME", read.text.encoding,
                "the encoding of text, as `iconv --list` names it; by default UTF-8")
        .option("missing WORDS", read.missing.also,
                "further spellings of a missing value, such as `-` or `-999`")
        .option("not-missing WORDS", read.missing.except,
                "usual spellings of a missing value to keep as text, such as `NA`");
}

Tool with_import_options(Tool tool, formats::ImportOptions& import) {
    formats::ReadOptions& read = import.read;
    tool.option("label COLUMN", read.roles.label, "the column that holds the labels")
        .files("labels FILE", import.labels,
               "read the labels from a file; repeat it to stack several")
        .flag("label-from-filename", import.label_from_filename,
              "label each input's rows with its file name")
        .file("splits FILE", read.splits,
              "the att_splits.mat for a zero-shot benchmark's res101.mat")
        .files("rows NAME=FILE", import.lists,
               "read the annotation NAME from a file; may be repeated")
        .file("embedding FILE", import.embedding,
              "in place of INPUT, latent codes from another program")
        .file("logvar FILE", import.log_variances, "their log-variances, for elbo-decompose(1)")
        .option("columns COLUMNS", read.roles.columns, "use just these columns as the features")
        .option("drop COLUMNS", read.roles.drop, "leave these columns out")
        .option("annotate COLUMNS", read.roles.annotate,
                "keep these columns as annotations, not as features")
        .option("one-hot COLUMNS", read.roles.one_hot, "one-hot encode these categorical columns")
        .file("like FILE", import.like, "use the columns and categories of this import or model")
        .flag("transpose", read.transpose, "transpose the input before anything else")
        .option("image-shape H,W[,C]", import.image_shape, "the rows are images of this shape",
                at_least(1))
        .option("resize H[,W]", read.images.resize, "resize the images of a folder",
                between(1, 1e7))
        .flag("grey", read.images.grey, "convert the images of a folder to greyscale")
        .option("feature-type TYPES", read.feature_types,
                "Cell Ranger's types to take, or `all`; by default genes")
        .flag("compensate", read.compensate, "compensate an FCS file by its own spillover matrix")
        .flag("keep-totals", read.text.keep_totals, "keep lines that are sums or means of others")
        .flag("ignore-signs", read.ignore_signs,
              "do not record or check currency and percent signs");
    return with_table_options(tool, read);
}

void check_table_options(const formats::ReadOptions& read) {
    const auto is_at_top = [](const std::string& text) {
        return formats::LineRange::parse(text).first == 1;
    };
    if (std::ranges::count_if(read.text.skip, is_at_top) > 1)
        throw UsageError("--skip names the first lines twice; for the last N lines, write -N");
}

}  // namespace latent::cli
