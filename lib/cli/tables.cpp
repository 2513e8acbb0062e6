#include "cli/tables.hpp"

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

void check_table_options(const formats::ReadOptions& read) {
    const auto is_at_top = [](const std::string& text) {
        return formats::LineRange::parse(text).first == 1;
    };
    if (std::ranges::count_if(read.text.skip, is_at_top) > 1)
        throw UsageError("--skip names the first lines twice; for the last N lines, write -N");
}

}  // namespace latent::cli
