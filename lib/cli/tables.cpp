#include "cli/tables.hpp"

namespace latent::cli {

Tool with_table_options(Tool tool, formats::ReadOptions& read) {
    return tool.option("separator", read.text.separator, "what separates the cells of a text table")
        .option("decimal", read.text.decimal,
                "the decimal mark; the other mark may then group thousands")
        .option("header", read.text.header,
                "whether a text table starts with the names of its columns")
        .option("skip LINES", read.text.skip,
                "leave lines of a text table out: `2` for the first two, `-1` for the last, `8..9` "
                "for those of these numbers, or a list such as `2,-1`")
        .option("encoding NAME", read.text.encoding,
                "the encoding of text, as `iconv --list` names it; by default UTF-8")
        .option("missing WORDS", read.missing.also,
                "further spellings of a missing value, such as `-` or `-999`")
        .option("not-missing WORDS", read.missing.except,
                "usual spellings of a missing value that are values in columns of text, such as "
                "`NA` for Namibia");
}

void check_table_options(const formats::ReadOptions& read) {
    const auto is_at_top = [](const std::string& text) {
        return formats::LineRange::parse(text).first == 1;
    };
    if (std::ranges::count_if(read.text.skip, is_at_top) > 1)
        throw UsageError("--skip names the first lines twice; for the last N lines, write -N");
}

}  // namespace latent::cli
