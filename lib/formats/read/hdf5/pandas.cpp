#include "formats/read/hdf5/pandas.hpp"

#include <charconv>
#include <unordered_map>

#include "formats/read/hdf5/coded_values.hpp"
#include "formats/text/encoding.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

/// Columns of a data frame that are stored together.
struct FrameBlock {
    Strings names;
    Rows values;
    bool annotations = false;  ///< even if they are numbers
};

struct PandasFrame {
    Rows index;
    Strings order;  ///< the names of the columns
    std::vector<FrameBlock> blocks;
};

[[noreturn]] void refuse_pandas(std::string_view what) {
    throw Error("pandas stored it with {}; save it with to_csv()", what);
}

/// Python's raw-unicode-escape: Latin-1, and \uXXXX or \UXXXXXXXX for other characters.
std::string from_raw_unicode(std::string_view text) {
    std::u32string wide;
    while (!text.empty()) {
        std::uint32_t character = static_cast<unsigned char>(text[0]);
        std::size_t length = 1;
        if (text.starts_with("\\u") || text.starts_with("\\U")) {
            length = std::min<std::size_t>(text[1] == 'u' ? 6 : 10, text.size());
            std::from_chars(text.data() + 2, text.data() + length, character, 16);
        }
        wide.push_back(character);
        text.remove_prefix(length);
    }
    return transcode({reinterpret_cast<const char*>(wide.data()), 4 * wide.size()}, utf32, "UTF-8");
}

/// The texts and numbers in a list that is pickled by protocol 0. Each instruction is a character,
/// and some take the rest of the line.
Strings pickled_names(std::string_view pickle) {
    Strings names;
    while (!pickle.empty()) {
        const char instruction = pickle[0];
        pickle.remove_prefix(1);
        if (std::string_view("(lta.").find(instruction) != std::string_view::npos) continue;
        const auto line = pickle.substr(0, pickle.find('\n'));
        pickle.remove_prefix(std::min(line.size() + 1, pickle.size()));
        if (instruction == 'V') {
            names.push_back(from_raw_unicode(line));
        } else if (instruction == 'I' || instruction == 'F' || instruction == 'S') {
            names.emplace_back(unquoted(line));
        } else if (instruction != 'p') {
            refuse_pandas("names of columns that are repeated, or neither text nor numbers");
        }
    }
    return names;
}

/// Times are counts of nanoseconds or the like, of which the least is missing.
FrameBlock typed_block(Strings names, const Rows& values, std::string_view type) {
    if (!type.starts_with("datetime") && !type.starts_with("timedelta"))
        return {std::move(names), values};
    return {std::move(names), with_missing(values, std::vector{-0x1p63}), true};
}

PandasFrame read_fixed_frame(const store::hdf5::Node& group, const std::string& label) {
    const auto array = [&](const std::string& name, const std::string& what) {
        if (group.attribute(name + "_variety") == "multi") refuse_pandas("a MultiIndex");
        const auto node = group[name];
        if (!node.is_readable()) {
            throw Error(
                "pandas stored {} as Python objects, which cannot be read; save it with "
                "to_hdf(format=\"table\") or to_csv()",
                what);
        }
        if (!node.attribute("shape").empty()) throw Error("the data frame is empty");
        return node.rows(label);
    };
    const auto block = [&](const std::string& name, const Strings& columns) {
        const Rows values = array(name, listed(columns));
        return typed_block(columns, values, group[name].attribute("value_type"));
    };
    if (group.has("values")) return {array("index", "the index"), {}, {block("values", {"it"})}};

    PandasFrame frame{array("axis1", "the index"), as_names(*array("axis0", "the names")), {}};
    for (Index i = 0; i < parse_integer(group.attribute("nblocks")).value_or(0); ++i) {
        frame.blocks.push_back(
            block(fmt::format("block{}_values", i),
                  as_names(*array(fmt::format("block{}_items", i), "the names"))));
    }
    return frame;
}

PandasFrame read_table_frame(const store::hdf5::Node& group, const std::string& label) {
    if (group.attribute("table_type").find("multi") != std::string::npos)
        refuse_pandas("a MultiIndex");
    const auto table = group["table"];
    auto attributes = table.attributes();
    const auto about = [&](const std::string& key) {
        return join(attributes[key].to_vector<std::string>(), "");
    };
    PandasFrame frame{
        table.field("index", label), pickled_names(group.attribute("non_index_axes")), {}};
    if (!frame.order.empty()) frame.order.erase(frame.order.begin());  // the number of the axis
    for (const auto& field : table.fields()) {
        if (field == "index") continue;
        FrameBlock block = typed_block(pickled_names(about(field + "_kind")),
                                       table.field(field, label), about(field + "_dtype"));
        if (about(field + "_meta") == "category") {
            const auto path = fmt::format("meta/{}/meta/table", field);
            block.values =
                category_values(block.values, group[path].field("values", label), label, path);
            block.annotations = true;
        } else if (block.values->type() == Type::text) {
            block.values = with_missing(block.values, group.attribute("nan_rep"));
        }
        frame.blocks.push_back(block);
    }
    return frame;
}

/// Whether they are 0, 1, 2, ..., which pandas gives to rows and columns that have no names.
bool are_default_names(const Strings& names) {
    return names == Array::of(first_indices(std::ssize(names))).to_vector<std::string>();
}

/// Takes the columns from the order of their blocks to that of the frame.
void put_in_order(AnnotatedArray& contents, const Strings& order) {
    std::unordered_map<std::string, std::size_t> places;
    for (const auto& name : order) places.emplace(name, places.size());
    const Strings& names = contents.schema.columns;
    auto columns = first_indices(std::ssize(names));
    std::ranges::stable_sort(columns, {}, [&](Index j) { return places[names[j]]; });
    contents.values = with_columns(contents.values, columns);
    contents.schema.columns = take(names, columns);
}

AnnotatedArray from_blocks(const std::vector<FrameBlock>& blocks) {
    AnnotatedArray contents{.values = nullptr, .infer_roles = true};
    std::vector<Rows> numbers;
    for (const auto& [names, values, annotations] : blocks) {
        if (values->rows() != blocks[0].values->rows() || values->columns() != std::ssize(names))
            throw Error("it is damaged: its columns differ in length, or do not fit their names");
        const bool all_numbers = !annotations && type_with_missing(*values) != Type::text;
        std::vector<Index> numeric;
        for (Index j = 0; j < values->columns(); ++j) {
            const Rows column = all_numbers ? nullptr : with_columns(values, {j});
            if (column && (annotations || type_with_missing(*column) == Type::text)) {
                contents.rows.add(names[j], column);
            } else {
                numeric.push_back(j);
                contents.schema.columns.push_back(names[j]);
            }
        }
        if (!numeric.empty()) numbers.push_back(with_columns(values, numeric));
    }
    if (numbers.empty()) throw Error("it holds no numbers, only {}", listed(contents.rows.names()));
    contents.values = side_by_side(numbers);
    return contents;
}

}  // namespace

AnnotatedArray from_data_frame(const Annotations& frame) {
    std::vector<FrameBlock> blocks;
    for (const auto& [name, values] : frame) {
        Strings names;
        for (Index j = 1; j <= values->columns(); ++j)
            names.push_back(values->columns() == 1 ? name : fmt::format("{}_{}", name, j));
        blocks.push_back({names, values});
    }
    return from_blocks(blocks);
}

bool is_pandas(const store::hdf5::Node& node) {
    return node.is_group() && !node.attribute("pandas_type").empty();
}

AnnotatedArray read_pandas(const store::hdf5::Node& group, const std::string& label) {
    const PandasFrame frame =
        group.has("table") ? read_table_frame(group, label) : read_fixed_frame(group, label);
    const bool series = group.attribute("pandas_type").starts_with("series");
    AnnotatedArray contents = series && frame.blocks.size() == 1
                                  ? AnnotatedArray{frame.blocks[0].values}
                                  : from_blocks(frame.blocks);
    if (!contents.schema.columns.empty()) put_in_order(contents, frame.order);
    if (are_default_names(contents.schema.columns)) contents.schema.columns.clear();
    if (frame.index->type() == Type::text || !are_default_names(as_names(*frame.index)))
        contents.rows.add(position(frame.order, "name") ? "row" : "name", frame.index);
    return contents;
}

}  // namespace latent::formats
