// NumPy's .npy, and .npz: a zip archive with each part under its path, uncompressed, and the names
// of the data as "columns".

#include <fcntl.h>

#include <utility>

#include "base/choice.hpp"
#include "formats/text/encoding.hpp"
#include "formats/write/output_format.hpp"
#include "formats/zip.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

std::string npy_header(const std::string& code, const Shape& shape) {
    auto header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({},), }}",
                              std::endian::native == std::endian::little ? '<' : '>', code,
                              replace_all(describe(shape), " x", ","));
    header.resize(round_up(std::ssize(header) + 11, 64) - 11, ' ');
    header += '\n';
    return fmt::format("\x93NUMPY\x01{}{}{}{}", '\0', static_cast<char>(header.size() % 256),
                       static_cast<char>(header.size() / 256), header);
}

/// NumPy pads each of `count` texts to the longest, so one long cell can make a huge array.
void refuse_padding(Index count, Index longest, Index all_characters) {
    constexpr double always_allowed = 16 << 20;  // bytes
    constexpr Index short_text = 16;             // characters that each text may take anyway
    constexpr Index most_growth = 8;
    const double bytes = 4.0 * static_cast<double>(count) * static_cast<double>(longest);
    if (bytes <= always_allowed || longest <= most_growth * (all_characters / count + short_text))
        return;
    throw Error(
        "NumPy would pad {} to the longest, of {}, which takes {}; write csv or h5ad, or leave "
        "the column out",
        counted(count, "text"), counted(longest, "character"), describe_bytes(bytes));
}

void encode_texts(const RowSource& texts, store::Sink put) {
    Transcoder transcoder("UTF-8", utf32);
    const auto for_each_wide = [&](Callback<void(const std::string&)> visit) {
        for_each_block(texts, [&](Index /*first*/, const Array& block) {
            for (std::string_view text : block.as<std::string>())
                visit(transcoder.convert(text, true));
        });
    };
    std::size_t longest = 4;
    Index characters = 0;
    for_each_wide([&](const std::string& wide) {
        longest = std::max(longest, wide.size());
        characters += std::ssize(wide) / 4;
    });
    refuse_padding(element_count(texts.shape()), static_cast<Index>(longest / 4), characters);
    std::string bytes = npy_header(fmt::format("U{}", longest / 4), texts.shape());
    for_each_wide([&](const std::string& wide) {
        bytes.append(wide).append(longest - wide.size(), '\0');
        if (bytes.size() > 1 << 20) put(std::exchange(bytes, {}));
    });
    put(bytes);
}

void encode_npy(const RowSource& array, store::Sink put) {
    if (array.type() == Type::text) return encode_texts(array, put);
    put(npy_header(fmt::format("{}{}", name_of(array.type())[0], element_bytes(array.type())),
                   array.shape()));
    for_each_block(array, [&](Index /*first*/, const Array& block) {
        put({reinterpret_cast<const char*>(block.bytes().data()), block.bytes().size()});
    });
}

/// Single columns side by side.
Rows as_one_array(const Parts& parts) {
    if (parts.size() == 1) return parts[0].table.values;
    std::vector<Rows> columns;
    for (const auto& [path, table] : parts) {
        if (table.values->type() == Type::text)
            throw Error("column {} is text, which cannot share a .npy array; write a .npz file",
                        in_quotes(table.schema.columns[0]));
        columns.push_back(table.values);
    }
    return side_by_side(columns);
}

void write_npy(const store::Output& output, const store::Document& /*document*/,
               const Parts& parts) {
    output.write_bytes([&](store::Sink put) { encode_npy(*as_one_array(parts), put); });
}

/// A user's name cannot lead out of the folder in which the archive is unpacked.
std::string member_name(const Part& part) {
    const std::string path = part.is_annotation()
                                 ? "rows/" + escape_slashes(part.table.schema.columns[0])
                                 : replace_all(part.path, "../", "..%2F");
    return replace_all(path, "\\", "%5C") + ".npy";
}

void write_npz(const store::Output& output, const store::Document& /*document*/,
               const Parts& parts) {
    const auto scratch = store::named_scratch_file();
    const store::File file(scratch->path(), O_WRONLY);
    ZipMembers members;
    const auto add = [&](const std::string& name, const Rows& values) {
        const Index start = file.size();
        within(name, [&] {
            encode_npy(*values, [&](std::string_view bytes) {
                store::within_scratch([&] { file.write(bytes); });
            });
        });
        members.push_back({name, {start, file.size() - start}});
    };
    for (const Part& part : parts) {
        add(member_name(part), part.table.values);
        if (part.path == "data") add("columns.npy", rows_of(Array::of(part.table.schema.columns)));
    }
    output.write([&](const std::string& path) {
        output.writing([&] { write_zip(scratch->path(), members, path); });
    });
}

}  // namespace

const OutputFormat npy_output{"npy", write_npy, Container::one_array, store::Content::binary};
const OutputFormat npz_output{"npz", write_npz, Container::named_arrays, store::Content::binary};

}  // namespace latent::formats
