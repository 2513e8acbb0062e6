#include "formats/read/unsupported.hpp"

#include <cctype>

#include "formats/text/encoding.hpp"
#include "formats/text/words.hpp"

namespace latent::formats {
namespace {

using namespace std::string_view_literals;

struct Signature {
    std::vector<std::string_view> prefixes;
    std::string_view what;
    Index offset = 0;
};

const std::vector<Signature> signatures{
    {{"ustar\0"sv, "ustar  \0"sv}, "a tar archive; unpack it, and name the files in it", 257},
    {{"7z\xbc\xaf"}, "a 7-Zip archive; unpack it"},
    {{"Rar!\x1a"}, "a RAR archive; unpack it"},
    {{"1AY&SY"}, "compressed with bzip2; pipe it in through bzcat", 4},
    {{"\3757zXZ"}, "compressed with xz; pipe it in through xzcat"},
    {{"\x28\xb5\x2f\xfd"}, "compressed with zstd; pipe it in through zstdcat"},
    {{"\x04\x22\x4d\x18"}, "compressed with lz4; pipe it in through lz4cat"},
    {{"\x1f\x9d"}, "compressed with compress; pipe it in through zcat"},
    {{"\x1f\x8b"}, "compressed with gzip twice; pipe it in through zcat"},

    {{"\x89PNG"}, "a single PNG image; name the folder that holds the images"},
    {{"\xff\xd8\xff"}, "a single JPEG image; name the folder that holds the images"},
    {{"II*\0"sv, "MM\0*"sv}, "a TIFF image; convert the images to PNG, and name their folder"},
    {{"GIF87a", "GIF89a"}, "a GIF image; convert the images to PNG, and name their folder"},
    {{"WEBPVP8"}, "a WebP image; convert the images to PNG, and name their folder", 8},
    {{"DICM\x02"}, "a DICOM image; convert the images to PNG, and name their folder", 128},
    {{"%PDF"}, "a PDF document; save the table as CSV"},
    {{"\xd0\xcf\x11\xe0"},
     "an old Excel workbook (.xls), an encrypted one, or another Office file; save it as .xlsx "
     "without a password, or as CSV"},

    {{"PAR1\x15"},
     "a Parquet file; save the table as CSV, in pandas by read_parquet(FILE).to_csv(NEW, "
     "index=False)"},
    {{"ARROW1\0"sv, "FEA1\0"sv},
     "a Feather or Arrow file; save the table as CSV, in pandas by read_feather(FILE).to_csv(NEW, "
     "index=False)"},
    {{"Obj\x01"}, "an Avro file; save the table as CSV"},
    {{"SQLite format 3\0"sv}, "an SQLite database; pipe a query in through sqlite3 -csv -header"},
    {{"\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05", "(dp0\n", "(lp0\n", "ccopy_reg\n", "cnumpy."},
     "a Python pickle; save the table as CSV or .npy"},
    {{"X\n\0\0\0"sv, "B\n\2\0"sv, "B\n\3\0"sv},
     "an RDS file of R; save the table with write.csv()"},
    // As text, it has the least version of R that can read it on the fourth line.
    {{"\n197888\n", "\n131840\n"}, "an RDS file of R; save the table with write.csv()", 10},
    {{"RDX2\nX", "RDX3\nX", "RDA2\nA", "RDA3\nA"},
     "an RData file of R; save the table with write.csv()"},
    {{"<stata_dta>", "q\2\1", "r\2\1", "s\2\1", "q\1\1", "r\1\1", "s\1\1"},
     "a Stata file; save the table as CSV"},
    {{"\xc2\xea\x81\x60\xb3\x14\x11\xcf"}, "a SAS data set; save the table as CSV", 12},
    {{"HEADER RECORD*******"}, "a SAS transport file; save the table as CSV"},
    {{"$FL2@", "$FL3@"}, "an SPSS file; save the table as CSV"},
    {{"Octave-1-L", "Octave-1-B"}, "in Octave's binary format; save it with save -v7"},
    {{"FCS1.0    "}, "an FCS file of version 1.0; export it again as FCS 3.1"},
    {{"CDF\1", "CDF\2", "CDF\5"}, "a classic netCDF file; convert it with nccopy -k netCDF-4"},
    {{"SIMPLE  =   "}, "a FITS file; save the table as CSV or .npy"},
};

/// How a text starts, in lower case. GCT 1.2 is not among them: it is a table under two titles.
const std::vector<Signature> text_signatures{
    {{"#1.3\n", "#1.3\r", "#1.3\t"}, "a GCT file with annotations; save the matrix as CSV"},
    {{"!series_", "^database", "^series", "^dataset", "^platform", "^sample ="},
     "a series matrix or SOFT file of GEO; pipe one table in through grep -v '^[!^]'"},
    {{"##fileformat=vcf"}, "a VCF file; save the genotypes as a table of numbers"},
    {{"ply\nformat", "ply\r\nformat"}, "a PLY file; save the points as CSV"},
    {{"# vtk datafile"}, "a VTK file; save the points as CSV"},
    {{"# .pcd v"}, "a PCD file; save the points as CSV"},
    {{"{\\rtf"}, "an RTF document; save the table as plain text"},
    {{"structure("}, "R's dput() of an object; save the table with write.csv()"},
    {{"-- mysql dump", "--\n-- postgresql", "pragma foreign_keys", "begin transaction;",
      "create table ", "insert into "},
     "an SQL dump; export the table as CSV"},
    {{"version https://git-lfs"}, "a pointer of Git LFS; fetch the file with git lfs pull"},
};

bool is_arff(std::string_view text) {
    std::optional<bool> recognised;
    for_each_line(text, '%', [&](Words words) {
        if (!recognised && !words[0].starts_with('#'))
            recognised = words[0] == "@relation" || words[0] == "@attribute";
    });
    return recognised.value_or(false);
}

/// Each variable has comments for its name and, on the next line, its type.
bool is_octave_text(std::string_view text) {
    const auto name = text.find("# name: ");
    if (!text.starts_with('#') || name == std::string_view::npos) return false;
    return text.substr(std::min(text.find('\n', name), text.size())).starts_with("\n# type: ");
}

/// A table may start with a bracket too, as in "[mm],[kg]" or "[0,5),17".
bool is_json(std::string_view text) {
    if (!text.starts_with('{') && !text.starts_with('[')) return false;
    const auto second = text.find_first_not_of(" \t\r\n", 1);
    if (second == std::string_view::npos) return false;
    const char next = text[second];
    if (next == '"' || (text[0] == '[' && (next == '[' || next == '{'))) return true;
    const auto line = text.substr(0, text.find_first_of("\r\n"));
    return text[0] == '[' && (next == '-' || std::isdigit(static_cast<unsigned char>(next))) &&
           line.find_first_of("])") >= line.size() - 1;
}

/// A table may start with "<NA>" or "<DATE>", but closes no tag.
bool is_markup(std::string_view text) {
    return text.starts_with("<?xml") || text.starts_with("<!") ||
           (text.starts_with('<') && (text.find("</") != std::string_view::npos ||
                                      text.find("/>") != std::string_view::npos));
}

void refuse_signatures(std::string_view start, const std::vector<Signature>& known) {
    for (const auto& [prefixes, what, offset] : known) {
        const auto there = start.substr(std::min(offset, std::ssize(start)));
        for (const auto prefix : prefixes) {
            if (there.starts_with(prefix)) throw Error("it is {}", what);
        }
    }
}

/// The number, from 1, of the first text that is not UTF-8; or 0.
Index first_not_utf8(const RowSource& texts) {
    if (texts.type() != Type::text) return 0;
    Index number = 0;
    Index found = 0;
    for_each_name(texts, [&](Index /*row*/, const std::string& text) {
        ++number;
        if (found == 0 && !is_utf8(text)) found = number;
    });
    return found;
}

}  // namespace

void refuse_unsupported_format(const store::File& file) {
    refuse_signatures(file.peek(0, 512), signatures);
}

void refuse_unsupported_text(const store::File& file, const TextOptions& options) {
    if (options.separator) return;
    const std::string text = lowercase(leading_text(file, options.encoding_or_utf8()));
    refuse_signatures(text, text_signatures);
    if (is_arff(text)) throw Error("it is an ARFF file; save the table as CSV");
    if (is_octave_text(text)) throw Error("it is in Octave's text format; save it with save -v7");
    if (is_json(text)) throw Error("it is JSON; save the table as CSV");
    if (is_markup(text)) throw Error("it is HTML or XML; save the table as CSV");
}

void require_utf8(const AnnotatedArray& contents, const Strings& dropped) {
    for (const auto& [what, texts] :
         {std::pair("the name of column", rows_of(Array::of(contents.schema.columns))),
          std::pair("the name of annotation", rows_of(Array::of(contents.rows.names()))),
          std::pair("value", contents.values)}) {
        if (const Index number = first_not_utf8(*texts))
            throw Error("{} {} is not UTF-8 text; save it as UTF-8", what, number);
    }
    for (const auto& [name, texts] : contents.rows) {
        if (const Index row = position(dropped, name) ? 0 : first_not_utf8(*texts)) {
            throw Error(
                "row {} of {} is not UTF-8 text; save it as UTF-8, or leave it out with "
                "latent-import --drop",
                row, in_quotes(name));
        }
    }
}

}  // namespace latent::formats
