// LIBSVM and SVMlight: a line "LABEL INDEX:VALUE INDEX:VALUE ..." for each row, without its zeros.

#include <cmath>

#include "formats/input_format.hpp"
#include "formats/text/text.hpp"
#include "formats/text/words.hpp"
#include "store/hdf5/sparse.hpp"

namespace latent::formats {
namespace {

std::optional<std::pair<Index, double>> index_and_value(std::string_view word) {
    const auto colon = word.find(':');
    if (colon == std::string_view::npos) return {};
    const auto index = parse_integer(word.substr(0, colon));
    const auto value = parse_double(word.substr(colon + 1));
    if (!index || !value || *index < 0) return {};
    return std::pair(*index, *value);
}

Rows integers_if_whole(const std::vector<double>& numbers) {
    const bool whole = std::ranges::all_of(numbers, [](double number) {
        return number == std::floor(number) && std::abs(number) < 1e18;
    });
    return rows_of(Array::of(numbers).converted(whole ? Type::int64 : Type::float64));
}

/// The highest n among columns called Vn; 0 if they have real names.
Index highest_number(const Strings& columns) {
    Index highest = 0;
    if (!are_unnamed(columns)) return highest;
    for (const auto& name : columns) highest = std::max(highest, *parse_integer(name.substr(1)));
    return std::min(highest, most_columns);
}

bool is_libsvm(const ReadRequest& request) {
    if (request.options.text.separator) return false;
    const std::string start = leading_text(request.file(), request.options.text.encoding_or_utf8());
    std::optional<bool> recognised;
    for_each_line(start, '#', [&](Words words) {
        if (recognised) return;
        if (!std::ranges::all_of(split(words[0], ','), [](const std::string& part) {
                return parse_double(part).has_value();
            })) {
            recognised = false;
        } else if (words.size() > 1) {  // else a row of zeros
            const auto pairs = std::ranges::count_if(words, [](std::string_view word) {
                return word.starts_with("qid:") || index_and_value(word);
            });
            recognised = pairs >= std::min<Index>(std::ssize(words) - 1, 3);
        }
    });
    return recognised.value_or(false);
}

/// A column is named after its index: V1, V2, ..., or from V0 where indices start there. The file
/// does not say how many there are, so it gets at least those of the expected schema.
AnnotatedArray read_libsvm(const ReadRequest& request) {
    const Text text(request.file(), request.options.text.encoding_or_utf8());
    std::vector<double> labels;
    std::vector<double> queries;
    std::vector<double> values;
    std::vector<std::int32_t> indices;
    std::vector<Index> starts{0};
    Index highest = 0;
    for_each_line(text.view(), '#', [&](Words words) {
        if (words[0].find(',') != std::string_view::npos)
            throw Error("{} is several labels, and a row can have only one", in_quotes(words[0]));
        labels.push_back(number_in(words[0]));
        const bool ranked = words.size() > 1 && words[1].starts_with("qid:");
        queries.push_back(ranked ? number_in(words[1].substr(4)) : NAN);
        Index last = -1;
        for (const auto word : words.subspan(ranked ? 2 : 1)) {
            const auto pair = index_and_value(word);
            if (!pair || pair->first <= last) {
                throw Error(
                    "{} is not INDEX:VALUE with an index above the one before, as LIBSVM needs; to "
                    "read a text table, use latent-import --separator",
                    in_quotes(word));
            }
            last = pair->first;
            if (last > most_columns)
                throw Error("index {} is beyond the limit of {}", last,
                            counted(most_columns, "column"));
            indices.push_back(static_cast<std::int32_t>(last));
            values.push_back(pair->second);
        }
        highest = std::max(highest, last);
        starts.push_back(std::ssize(values));
    });

    const Strings& known = request.options.expected_schema.features;
    const bool known_from_zero = are_unnamed(known) && position(known, "V0");
    // scikit-learn may say so in a comment.
    const bool from_zero = known_from_zero || std::ranges::count(indices, 0) > 0 ||
                           text.view().substr(0, 200).find("# Column indices are zero-based") !=
                               std::string_view::npos;
    const Index base = from_zero ? 0 : 1;
    for (auto& index : indices) index -= static_cast<std::int32_t>(base);
    const Index own_width = highest + 1 - base;
    const Index width = std::max(own_width, highest_number(known) + (known_from_zero ? 1 : 0));
    const std::string name = request.name();
    if (width > own_width)
        request.progress.note(fmt::format("{}: adding {} of zeros after index {}", name,
                                          counted(width - own_width, "column"), highest));

    AnnotatedArray contents{store::sparse_rows(
        {rows_of(Array::of(values)), rows_of(Array::of(indices)), rows_of(Array::of(starts))},
        {std::ssize(labels), width}, name)};
    for (Index j = 0; from_zero && j < width; ++j)
        contents.schema.columns.push_back(fmt::format("V{}", j));
    contents.rows.add("label", integers_if_whole(labels));
    if (!std::ranges::all_of(queries, [](double query) { return std::isnan(query); }))
        contents.rows.add("qid", integers_if_whole(queries));
    contents.from_text = true;
    return contents;
}

}  // namespace

const InputFormat libsvm_input{is_libsvm, read_libsvm};

}  // namespace latent::formats
