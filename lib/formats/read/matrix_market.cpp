// Matrix Market: a banner, a line of sizes, then "ROW COLUMN VALUE" from 1 for a sparse matrix, or
// the values of a dense one column by column. Of a symmetric matrix only one triangle is given.

#include <cmath>
#include <limits>

#include "formats/input_format.hpp"
#include "formats/text/text.hpp"
#include "formats/text/words.hpp"
#include "store/hdf5/sparse.hpp"
#include "store/io/row_buffer.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

/// The banner among the comments at the start of `text`, from the word MatrixMarket on; or empty.
/// Some programs write it with one percent sign.
std::string_view find_banner(std::string_view text) {
    while (!text.empty()) {
        auto line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        const auto start = line.find_first_not_of(" \t\r");
        if (start == std::string_view::npos) continue;
        if (line[start] != '%' && line[start] != '#') break;
        line.remove_prefix(std::min(line.find_first_not_of("%# \t"), line.size()));
        if (lowercase(line.substr(0, 12)) == "matrixmarket") return line;
    }
    return {};
}

struct Banner {
    explicit Banner(std::string_view line) {
        Strings words = split(lowercase(replace_all(trim(line), "\t", " ")), ' ');
        std::erase(words, "");
        if (words.size() == 5 && words[3] == "complex")
            throw Error("it holds complex numbers; save their real parts or their sizes");
        if (words.size() != 5 || words[1] != "matrix" ||
            !position(Strings{"coordinate", "array"}, words[2]) ||
            !position(Strings{"real", "double", "integer", "unsigned-integer", "pattern"},
                      words[3]) ||
            !position(Strings{"general", "symmetric", "skew-symmetric", "hermitian"}, words[4]) ||
            (words[2] == "array" && words[3] == "pattern"))
            throw Error("{} is not a banner such as %%MatrixMarket matrix coordinate real general",
                        in_quotes(trim(line)));
        sparse = words[2] == "coordinate";
        pattern = words[3] == "pattern";
        whole = pattern || words[3].ends_with("integer");
        if (words[4] != "general") mirror = words[4] == "skew-symmetric" ? -1 : 1;
    }

    bool sparse;
    bool pattern;  ///< no values are written, and all are 1
    bool whole;
    double mirror = 0;  ///< the factor from one triangle to the other
};

class MarketReader {
public:
    explicit MarketReader(const Banner& banner) : banner_(banner) {}

    void add_line(Words words) { shape_.empty() ? read_sizes(words) : read_entry(words); }

    Rows finish() {
        if (shape_.empty()) throw Error("the file is truncated: it has no line of sizes");
        if (read_ < declared_)
            throw Error("the file is truncated: it has {} of {}", read_,
                        counted(declared_, "value"));
        const Rows places = places_.value().finish();
        const Type type = banner_.whole && fits_int32_ ? Type::int32 : Type::float64;
        const Rows values =
            transformed(values_.value().finish(), type, 1,
                        [type](const Array& block, Index) { return block.converted(type); });
        const Rows matrix = store::sparse_entries(
            {with_columns(places, {0}), with_columns(places, {1}), values}, shape_);
        return banner_.sparse ? matrix : rows_of(matrix->all());
    }

private:
    static Index whole_number(std::string_view word, Index least, Index most) {
        const auto number = parse_integer(word);
        if (!number || *number < least || *number > most)
            throw Error("{} is not a whole number from {} to {}", in_quotes(word), least, most);
        return *number;
    }

    static void require_words(Words words, Index count) {
        if (std::ssize(words) != count)
            throw Error("it has {} where it needs {}", counted(std::ssize(words), "number"), count);
    }

    void read_sizes(Words words) {
        constexpr Index most = Index{1} << 56;
        require_words(words, banner_.sparse ? 3 : 2);
        shape_ = {whole_number(words[0], 1, most), whole_number(words[1], 1, most)};
        declared_ = element_count(shape_);
        if (banner_.mirror != 0 && shape_[0] != shape_[1])
            throw Error("a symmetric matrix must be square");
        if (banner_.mirror != 0)
            declared_ = (declared_ + (banner_.mirror > 0 ? shape_[0] : -shape_[0])) / 2;
        if (banner_.sparse) declared_ = whole_number(words[2], 0, most);
        row_ = top_of_column();
        // A larger matrix passes through temporary files.
        constexpr Index most_in_memory = 1 << 20;
        places_.emplace(Type::int32, std::min(2 * declared_, most_in_memory), 2);
        values_.emplace(Type::float64, std::min(2 * declared_, most_in_memory), 1);
    }

    void read_entry(Words words) {
        if (read_++ == declared_)
            throw Error("there are more than the {} declared", counted(declared_, "value"));
        require_words(words, (banner_.sparse ? 2 : 0) + (banner_.pattern ? 0 : 1));
        if (banner_.sparse) {
            row_ = whole_number(words[0], 1, shape_[0]) - 1;
            column_ = whole_number(words[1], 1, shape_[1]) - 1;
        }
        const double value = banner_.pattern ? 1 : number_in(words.back());
        if (banner_.whole && value != std::floor(value))
            throw Error("{} is not an integer, as the banner says", in_quotes(words.back()));
        add(row_, column_, value);
        if (banner_.mirror != 0 && row_ != column_) {
            if (lower_ && *lower_ != (row_ > column_))
                throw Error("a symmetric matrix has values in both triangles; call it general");
            lower_ = row_ > column_;
            add(column_, row_, banner_.mirror * value);
        }
        if (++row_ < shape_[0]) return;
        ++column_;
        row_ = top_of_column();
    }

    /// The first row that a dense matrix gives.
    Index top_of_column() const {
        return banner_.mirror == 0 ? 0 : column_ + static_cast<Index>(banner_.mirror < 0);
    }

    void add(Index i, Index j, double value) {
        const auto place = places_.value().next<std::int32_t>();
        place[0] = static_cast<std::int32_t>(i);  // a larger shape is refused in the end
        place[1] = static_cast<std::int32_t>(j);
        values_.value().next<double>()[0] = value;
        fits_int32_ = fits_int32_ && std::abs(value) <= std::numeric_limits<std::int32_t>::max();
    }

    Banner banner_;
    Shape shape_;
    Index declared_ = 0;
    Index read_ = 0;
    Index row_ = 0;
    Index column_ = 0;
    std::optional<bool> lower_;
    std::optional<store::RowBuffer> places_;  ///< the row and column of each value
    std::optional<store::RowBuffer> values_;
    bool fits_int32_ = true;
};

/// Without its banner a sparse matrix would pass for a table of three columns, so the name counts.
bool is_matrix_market(const ReadRequest& request) {
    const std::string name = lowercase(request.input.location().file);
    return !find_banner(leading_text(request.file(), request.options.text.encoding_or_utf8()))
                .empty() ||
           (!request.options.text.separator &&
            (name.ends_with(".mtx") || name.ends_with(".mtx.gz")));
}

AnnotatedArray read_matrix_market(const ReadRequest& request) {
    const Text text(request.file(), request.options.text.encoding_or_utf8());
    const auto banner = find_banner(text.view());
    if (banner.empty()) {
        throw Error(
            "it lacks a banner such as %%MatrixMarket matrix coordinate real general; to read a "
            "text table, use latent-import --separator");
    }
    MarketReader reader{Banner(banner)};
    for_each_line(text.view(), '%', [&](Words words) { reader.add_line(words); });
    return {.values = reader.finish(), .from_text = true};
}

}  // namespace

const InputFormat matrix_market_input{is_matrix_market, read_matrix_market};

}  // namespace latent::formats
