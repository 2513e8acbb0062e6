#include "formats/read.hpp"

#include <array>

#include "formats/class_table.hpp"
#include "formats/idx.hpp"
#include "formats/npy.hpp"
#include "formats/npz.hpp"
#include "formats/plain_hdf5.hpp"
#include "formats/roles.hpp"
#include "formats/text/list.hpp"
#include "formats/text/table.hpp"
#include "store/layout.hpp"
#include "table/selection.hpp"

namespace latent::formats {
namespace {

struct ArrayFormat {
    bool (*recognises)(const store::File&);
    Rows (*read)(const store::Input&);
    bool has_named_arrays;
};

/// Whatever none of these recognises is read as text.
constexpr std::array array_formats{
    ArrayFormat{store::hdf5::is_hdf5, read_plain_hdf5, true},
    ArrayFormat{is_npy, read_npy, false},
    ArrayFormat{is_zip, read_npz, true},
    ArrayFormat{is_idx, read_idx, false},
};

/// "LABEL INDEX:VALUE INDEX:VALUE ...", which would pass for a table of one column and much text.
bool is_libsvm_line(const std::string& line) {
    const Strings words = split(trim(line), ' ');
    return words.size() > 3 && parse_double(words[0]) &&
           std::all_of(words.begin() + 1, words.end(), [](const std::string& word) {
               const Strings pair = split(word, ':');
               return pair.size() == 2 && parse_integer(pair[0]) && parse_double(pair[1]);
           });
}

[[noreturn]] void refuse_format(std::string_view what) {
    throw Error(
        "it is {}; the formats that can be read are text tables, .npy, .npz, IDX and HDF5, and "
        "gzip of these",
        what);
}

void refuse_other_formats(const store::File& file) {
    static constexpr std::array<std::pair<std::string_view, std::string_view>, 10> signatures{{
        {"MATLAB 5.0", "a MATLAB file"},
        {"MATLAB 7.3", "a MATLAB file"},
        {"%%MatrixMarket", "a Matrix Market file"},
        {"\x89PNG", "a PNG image"},
        {"\xff\xd8\xff", "a JPEG image"},
        {"%PDF", "a PDF document"},
        {"PAR1\x15", "a Parquet file"},
        {"BZh91", "compressed with bzip2"},
        {"\xfd"
         "7zXZ",
         "compressed with xz"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd"},
    }};
    const auto start = file.peek(0, 4096);
    for (const auto& [signature, what] : signatures) {
        if (start.starts_with(signature)) refuse_format(what);
    }
    if (std::ranges::any_of(split(start, '\n'), is_libsvm_line)) refuse_format("a LIBSVM file");
}

/// Null for text.
Rows read_array(const store::Input& input) {
    refuse_other_formats(*input.file());
    for (const ArrayFormat& format : array_formats) {
        if (!format.recognises(*input.file())) continue;
        if (!format.has_named_arrays && !input.location().array.empty()) {
            throw Error("the file holds one array, which has no name");
        }
        return format.read(input);
    }
    return nullptr;
}

std::optional<store::Document> read_ours(const store::Input& input) {
    if (!store::hdf5::is_hdf5(*input.file())) return {};
    const auto root = store::hdf5::Node::open(input.path());
    if (!store::is_document(root)) return {};
    if (root.file_extent() < input.file()->size()) {
        throw Error(
            "more follows the end of the HDF5 file; to stack files, name them all to "
            "latent-import");
    }
    auto document = store::read_document(root, input.location().describe());
    if (input.location().array.empty()) return document;

    // One array becomes the data. It keeps the annotations if it has a row for each.
    const auto path = '/' + replace_all(input.location().array, "/", "");
    store::Document part{document.name, table_of(read_plain_hdf5(input))};
    if (path == "/data") part.data = document.data;
    if (path.starts_with("/embedding"))
        part.data->schema.columns = latent_columns(part.data->schema.width());
    if (!path.starts_with("/model")) part.rows = document.rows;
    part.history = document.history;
    return part;
}

Table transposed_table(const Table& table) {
    return table_of(rows_of(transposed(table.values->all())));
}

Sheet read_sheet(const store::Input& input, const ReadOptions& options, Progress& progress) {
    if (!input.location().array.empty())
        throw Error("a text table has no arrays; choose columns with latent-import --columns");
    return read_text_table(*input.file(), options.text, options.transpose, progress);
}

store::Document read_input(const store::Input& input, const ReadOptions& options,
                           Progress& progress) {
    auto ours = read_ours(input);
    const Rows array = ours ? nullptr : read_array(input);
    if ((ours || array) && options.text != TextOptions()) {
        throw UsageError("{} is not text, so the options for text cannot apply",
                         input.location().describe());
    }
    if (ours && options.roles == RoleOptions() && !options.transpose) return *ours;

    store::Document document{input.location().describe()};
    RoleOptions roles = options.roles;
    Sheet sheet;
    if (ours) {
        document.history = ours->history;
        if (!options.transpose) document.rows = ours->rows;
        sheet = sheet_of(options.transpose ? transposed_table(ours->table()) : ours->table());
        if (const Rows label = document.rows.find(roles.label)) {
            document.rows.remove(std::exchange(roles.label, ""));
            document.rows.add("label", label);
        }
        std::erase_if(roles.drop, [&](const std::string& name) {
            const bool annotation = document.rows.find(name) != nullptr;
            document.rows.remove(name);
            return annotation;
        });
    } else if (array) {
        sheet = sheet_of(table_of(options.transpose ? rows_of(transposed(array->all())) : array));
    } else {
        sheet = read_sheet(input, options, progress);
    }
    assign_roles(sheet, roles, options.precedent, document);
    return document;
}

/// Like within(), but "x.csv line 3, ..." reads better without a colon.
template <class Work>
auto naming(const store::Location& location, const Work& work) {
    try {
        return work();
    } catch (const Error& error) {
        const bool about_a_line = std::string_view(error.what()).starts_with("line ");
        throw Error("{}{} {}", location.describe(), about_a_line ? "" : ":", error.what());
    }
}

template <class Work>
auto reading(const store::Location& location, const Work& work) {
    return naming(location, [&] { return work(store::Input(location)); });
}

}  // namespace

store::Document read(const std::string& name, const ReadOptions& options, Progress& progress) {
    return reading(store::Location(name),
                   [&](const store::Input& input) { return read_input(input, options, progress); });
}

store::Document read_lazily(const std::string& name, Callback<Precedent()> precedent,
                            Progress& progress) {
    const store::Location location(name);
    const auto input = naming(location, [&] { return store::Input(location); });
    if (auto ours = naming(location, [&] { return read_ours(input); })) return *ours;
    const ReadOptions options{.precedent = precedent()};
    return naming(location, [&] { return read_input(input, options, progress); });
}

store::Document read_class_table(const std::string& name, Progress& progress) {
    return reading(store::Location(name), [&](const store::Input& input) {
        if (const auto ours = read_ours(input)) return class_table(*ours, progress);
        const Rows array = read_array(input);
        Sheet sheet = array ? sheet_of(table_of(array)) : read_sheet(input, {}, progress);
        if (!array && hides_header(sheet))
            sheet = read_sheet(input, {.text = {.header = Header::yes}}, progress);
        return class_table(sheet, input.location().describe(), progress);
    });
}

Rows read_list(const std::string& name, const std::string& entry, std::optional<Index> rows,
               std::string_view encoding) {
    return reading(store::Location(name), [&](const store::Input& input) {
        Rows list = read_array(input);
        if (!list) list = read_text_list(input, entry, rows, encoding);
        const Index count = element_count(list->shape());
        if (list->columns() != 1 && list->rows() != 1) {
            throw Error("the array is {}, not one value for each row", describe(list->shape()));
        }
        if (rows && count != *rows)
            throw Error("it has {} for {}", counted(count, "value"), counted(*rows, "row"));
        return list->shape().size() == 1 ? list : rows_of(list->all().reshaped({count}));
    });
}

}  // namespace latent::formats
