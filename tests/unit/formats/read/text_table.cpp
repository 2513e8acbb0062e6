#include <cmath>

#include "formats/read/read.hpp"
#include "formats/write/output_format.hpp"
#include "support.hpp"

namespace latent::test {
namespace {

store::Document read_table(std::string_view text, const formats::ReadOptions& options = {}) {
    Progress silent;
    return formats::read(Scratch(text).path(), options, silent);
}

std::vector<double> numbers_in(const store::Document& document) {
    return document.table().values->all().to_vector<double>();
}

Strings entry_of(const store::Document& document, const std::string& name) {
    REQUIRE(document.rows.find(name));
    return document.rows.find(name)->all().to_vector<std::string>();
}

}  // namespace

TEST_CASE("a table reads the same however it was saved") {
    for (const std::string text : {
             "x,y,kind\n1.5,-2,a b\n3,4000.25,c\n",
             "\xef\xbb\xbfx,y,kind\r\n1.5,-2,a b\r\n3,4000.25,c",
             "x,y,kind\r1.5,-2,a b\r3,4000.25,c\r",
             "x;y;kind\n1,5;-2;a b\n3;4.000,25;c\n",
             "x\ty\tkind\n1.5\t\u22122\ta b\n3\t4,000.25\tc\n",
             "x|y|kind\n+1.5|-2|a b\n3.|4.00025e3|c\n",
             "  x   y  kind\n1.5  -2  \"a b\"\n  3 4000.25 c  \n",
             "\"x\",\"y\",\"kind\"\n\"1,5\",\"-2\",\"a b\"\n\"3\",\"4000,25\",\"c\"\n",
             "x , y , kind\n 1.5 , -2 , a b \n\n,,\n3 , 4000.25 , c\n   \n",
             "Sales, as of 2024\n\nx,y,kind\n1.5,-2,a b\n3,4000.25,c\n",
             "Report,,\nRows,2,\n,,\nx,y,kind\n1.5,-2,a b\n3,4000.25,c\n",
             "sep=;\nx;y;kind\n1.5;-2;a b\n3;4000.25;c\n",
             "# made today\nx,y,kind\n1.5,-2,a b\n#ignore me\n# and, me, too\n3,4000.25,c\n",
             "# x,y,kind\n1.5,-2,a b\n3,4000.25,c\n",
             "x,y,kind,\n1.5,-2,a b,\n3,4000.25,c,\n",
             "x,y,kind\n1.5,-2,a b,\n3,4000.25,c,\n",
             "\"x\" \"y\" \"kind\"\n\"1\" 1.5 -2 \"a b\"\n\"2\" 3 4000.25 \"c\"\n",
             ",x,y,kind\n7,1.5,-2,a b\n3,3,4000.25,c\n",
         }) {
        CAPTURE(text);
        const auto document = read_table(text);
        CHECK(document.table().schema.columns == Strings{"x", "y"});
        CHECK(numbers_in(document) == std::vector{1.5, -2.0, 3.0, 4000.25});
        CHECK(entry_of(document, "kind") == Strings{"a b", "c"});
    }
}

TEST_CASE("numbers in a column of text do not make spaces the separator") {
    const auto document = read_table("a,room\n4,hall 1 2\n9,hall 7 5\n");
    CHECK(numbers_in(document) == std::vector{4.0, 9.0});
    CHECK(entry_of(document, "room") == Strings{"hall 1 2", "hall 7 5"});
    CHECK(numbers_in(read_table("a b\n1,5 2\n7,5 3\n")) == std::vector{1.5, 2.0, 7.5, 3.0});
}

TEST_CASE("decimals of any length are rounded as strtod rounds them") {
    Random random(0, "digits");
    std::string text = "x;y\n";
    std::vector<double> expected;
    for (int cell = 0; cell < 20'000; ++cell) {
        std::string number(1 + random.below(20), '0');
        for (char& digit : number) digit = "0123456789"[random.below(10)];
        if (cell % 5 > 0) number.insert(random.below(std::ssize(number)), 1, '.');
        if (cell % 3 == 0) number.insert(0, 1, '-');
        expected.push_back(std::strtod(number.c_str(), nullptr));
        text += number + ";\n"[cell % 2];
    }
    CHECK(numbers_in(read_table(text)) == expected);
    CHECK(numbers_in(read_table(replace_all(text, ".", ","))) == expected);
}

TEST_CASE("no row is lost where line ends are mixed") {
    CHECK(numbers_in(read_table("a\n5\r3\r9\r\n4\r1\r8")) == std::vector<double>{5, 3, 9, 4, 1, 8});
}

TEST_CASE("a header of numbers is told from a first row") {
    const auto rows_in = [](std::string_view text) { return read_table(text).row_count(); };
    CHECK(rows_in("1,2,3\n4,5,6\n") == 2);
    CHECK(rows_in("0,1,2,3\n4,5,6,7\n") == 2);
    CHECK(rows_in("0,1\n1,0\n") == 2);
    CHECK(rows_in("a,1.5\nb,2.5\n") == 2);
    CHECK(rows_in("0,1,2\n4.5,5,6\n") == 1);
    CHECK(rows_in(",0,1\n0,4,9\n") == 1);
    CHECK(rows_in("0,1,label\n4,9,2\n") == 1);
    CHECK(rows_in("country,2019,2020\nPeru,4,9\n") == 1);
    CHECK(read_table("5,7\n4,9\n", {.text = {.header = formats::Header::yes}}).row_count() == 1);
}

TEST_CASE("ids, dates, labels and text are set aside") {
    const auto document = read_table(
        "userID,order_date,n,Class,width,valid,body mass index,zip id\n"
        "9,20240101,1,2,0.5,1,20,007\n4,20240301,2,1,0.7,0,25,010\n6,20240201,3,2,0.1,1,22,123\n");
    CHECK(document.table().schema.columns == Strings{"width", "valid", "body mass index"});
    CHECK(document.rows.names() == Strings{"userID", "order_date", "n", "zip id", "label"});
    CHECK(entry_of(document, "zip id") == Strings{"007", "010", "123"});
    CHECK(document.rows.find("label")->type() == Type::int64);
}

TEST_CASE("an expected schema overrides the guess that a column is an id") {
    const std::string text = "a,b\n1,5\n2,9\n3,4\n";
    CHECK(read_table(text).table().schema.columns == Strings{"b"});
    CHECK(read_table(text, {.expected_schema = {{"a", "b"}}}).table().schema.width() == 2);
    CHECK(read_table("1,5\n2,9\n3,4\n", {.expected_schema = {{"a", "b"}}}).table().schema.width() ==
          2);
}

TEST_CASE("missing values are kept as NaN") {
    const auto values = numbers_in(
        read_table("a,b\n,1\nNA,7\nnan,2\nN/A,9\n-,0\n5,-999.0\n", {.missing = {{"-", "-999"}}}));
    CHECK(std::ranges::count_if(values, [](double value) { return std::isnan(value); }) == 6);
    CHECK(values[10] == 5);
}

TEST_CASE("what cannot be read is named by line and column") {
    const auto fails = [](std::string_view text, std::string_view expected) {
        return fails_with(expected, [&] { read_table(text).table(); });
    };
    CHECK(fails("a,price\n\n1,2\n5,12..5\n3,4\n",
                "line 4, column \"price\": \"12..5\" is not a number"));
    CHECK(fails("t,v\n\"two\nlines\",1\nx,7\ny,oops\n", "line 5, column \"v\""));
    CHECK(fails("1,x,3\n4,5,6\n9,8,1\n", "line 1, column 2: \"x\""));
    CHECK(fails("a,b\n1,2\n5,inf\n", "line 3, column \"b\": \"inf\" is infinite"));
    CHECK(fails("a,b\n1,2\n5\n7,3\n", "line 3 has 1 cell where the others have 2"));
    CHECK(fails("a\tb\n1,234\t2\n980\t5\n", "--decimal"));
    CHECK(fails("a,b\n5 kg,2\n7.50 kg,1\n", "no unit"));
    CHECK(fails("a,b\n1,\"2\n3,4\n", "line 2: a quotation mark is never closed"));
    CHECK(fails("n,v,w\na,1.5,20\nb,4,7\nc,2.2,11\nd,7.7,38\n", "line 5 (\"d\") holds the totals"));
    CHECK(fails("a,b\n1,2\ncaf\xe9,3\n", "line 3 is not UTF-8"));
    CHECK(fails("a,b\n", "no rows"));
    CHECK(fails("\n \n", "no rows"));
    CHECK(fails("x\n1,5\n2,5\n7,25\n", "decimal"));
}

TEST_CASE("a transposed table takes its names from the first column") {
    const auto document = read_table("gene,c1,c2\nx,1,2\ny,3,5\nlabel,t,u\n", {.transpose = true});
    CHECK(document.table().schema.columns == Strings{"x", "y"});
    CHECK(numbers_in(document) == std::vector{1.0, 3.0, 2.0, 5.0});
    CHECK(entry_of(document, "label") == Strings{"t", "u"});
    CHECK(entry_of(document, "gene") == Strings{"c1", "c2"});
}

TEST_CASE("a list may have a heading, but not a value too many") {
    const auto list = [](std::string_view text, Index rows) {
        return formats::read_list(Scratch(text).path(), "label", rows, "UTF-8")
            ->all()
            .to_vector<std::string>();
    };
    CHECK(list("group 1\ngroup 2\n", 2) == Strings{"group 1", "group 2"});
    CHECK(list("digit\n3\n4\n", 2) == Strings{"3", "4"});
    CHECK(list("Species\na\na\nb\nb\n", 4) == Strings{"a", "a", "b", "b"});
    CHECK(list("\"\",\"x\"\n\"1\",\"a\"\n\"2\",\"b\"\n", 2) == Strings{"a", "b"});
    CHECK(fails_with("3 values for 2 rows", [&] { list("a\nb\na\n", 2); }));
    CHECK(fails_with("1 value for 2 rows", [&] { list("label\na\n", 2); }));
}

TEST_CASE("any numbers and text survive being written and read") {
    const Strings texts{"=SUM(A1)",          "'=x",        "-",
                        "say \"hi\", twice", "two\nlines", "# not a comment",
                        "größe;中文",        "@a",         "none"};
    auto numbers = normal_matrix<double>(std::ssize(texts), 2, 0);
    for (Index i = 0; i < numbers.rows(); ++i) numbers(i, 1) *= std::pow(10.0, 60 * i - 250);
    const Strings columns{"=a,b", "2"};
    for (const auto* format : {&formats::csv_output, &formats::tsv_output}) {
        const Scratch file;
        format->write(store::Output(file.path(), store::Content::text, {}), {},
                      {{"rows/note", {rows_of(Array::of(texts)), {{"note"}}}},
                       {"data", {table_from(numbers).values, {columns}}}});
        Progress silent;
        const auto back = formats::read(file.path(), {}, silent);
        CHECK(entry_of(back, "note") == texts);
        CHECK(back.table().schema.columns == columns);
        CHECK(std::ranges::equal(numbers_in(back), numbers.values()));
    }
}

TEST_CASE("mangled text is read or refused, and never crashes the reader") {
    const std::string clean = "id,\"x y\",z,label\n1,2.5,-3,a\n2,\"4,5\",NA,b\n3,1e3,7,a\n";
    constexpr std::string_view hazards = ",;\t \n\r\"#.-1e";
    Random random(0, "mangle");
    Index read = 0;
    for (int trial = 0; trial < 1500; ++trial) {
        std::string text = clean.substr(random.below(20));
        for (int edit = 0; edit < 4; ++edit) {
            text.replace(random.below(std::ssize(text)), random.below(4), 1,
                         hazards[random.below(std::ssize(hazards))]);
        }
        if (error_of([&] { numbers_in(read_table(text, {.transpose = trial % 3 == 0})); }).empty())
            ++read;
    }
    CHECK(read > 10);
}

}  // namespace latent::test
