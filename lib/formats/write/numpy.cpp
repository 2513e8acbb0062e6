// NumPy's .npy, and .npz: a zip archive with each part under its path, uncompressed, and the names
// of the data as "columns".

#include <fcntl.h>
#include <unistd.h>
#include <zip.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <tuple>

#include "base/choice.hpp"
#include "formats/text/encoding.hpp"
#include "formats/write/output_format.hpp"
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

/// Shows libzip an empty store::File. Given a path, libzip would make a temporary file of its own,
/// which a signal would leave behind.
zip_int64_t zip_target(void* target, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    const auto& file = *static_cast<const store::File*>(target);
    switch (command) {
        case ZIP_SOURCE_SUPPORTS:
            return ZIP_SOURCE_SUPPORTS_WRITABLE;
        case ZIP_SOURCE_WRITE:
            try {
                file.write({static_cast<const char*>(data), size});
                return static_cast<zip_int64_t>(size);
            } catch (const Error&) {
                return -1;
            }
        case ZIP_SOURCE_SEEK_WRITE: {
            const auto* to = static_cast<zip_source_args_seek_t*>(data);
            return lseek(file.descriptor(), to->offset, to->whence) < 0 ? -1 : 0;
        }
        case ZIP_SOURCE_TELL_WRITE:
            return lseek(file.descriptor(), 0, SEEK_CUR);
        case ZIP_SOURCE_ERROR: {
            const std::array<int, 2> codes{ZIP_ER_WRITE, errno};
            std::memcpy(data, codes.data(), sizeof codes);
            return sizeof codes;
        }
        default:
            return 0;
    }
}

/// By name, where the members of an archive lie in a file.
using ZipMembers = std::vector<std::pair<std::string, IndexRange>>;

void pack_members(const std::string& from, const ZipMembers& members, const std::string& to) {
    store::File target(to, O_WRONLY);
    std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
        zip_open_from_source(zip_source_function_create(zip_target, &target, nullptr), ZIP_TRUNCATE,
                             nullptr),
        zip_discard);
    if (!archive) throw std::bad_alloc();
    const auto check = [&](zip_int64_t result) {
        if (result < 0) throw Error("{}", zip_strerror(archive.get()));
        return result;
    };
    constexpr zip_uint16_t first_day_of_1980 = 0x21;
    for (const auto& [name, place] : members) {
        std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> source(
            zip_source_file(archive.get(), from.c_str(), place.first, place.count),
            zip_source_free);
        check(source ? 0 : -1);
        const auto at =
            check(zip_file_add(archive.get(), name.c_str(), source.get(), ZIP_FL_ENC_UTF_8));
        std::ignore = source.release();
        check(zip_set_file_compression(archive.get(), at, ZIP_CM_STORE, 0));
        check(zip_file_set_dostime(archive.get(), at, 0, first_day_of_1980, 0));
    }
    check(zip_close(archive.get()));
    std::ignore = archive.release();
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
        output.writing([&] { pack_members(scratch->path(), members, path); });
    });
}

}  // namespace

const OutputFormat npy_output{"npy", write_npy, Container::one_array, store::Content::binary};
const OutputFormat npz_output{"npz", write_npz, Container::named_arrays, store::Content::binary};

}  // namespace latent::formats
