#include "formats/zip.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <tuple>

#include "base/error.hpp"

namespace latent::formats {
namespace {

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

}  // namespace

bool is_zip(const store::File& file) {
    return file.peek(0, 4) == "PK\x03\x04";
}

ZipArchive::ZipArchive(const store::Input& input)
    : file_(input.file()),
      archive_(zip_open(input.path().c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    if (!archive_) throw Error("the zip archive is truncated or damaged");
}

Strings ZipArchive::members() const {
    Strings names;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
        const char* name = zip_get_name(archive_.get(), i, 0);
        if (name && !std::string_view(name).ends_with('/')) names.emplace_back(name);
    }
    return names;
}

void ZipArchive::read(const std::string& member, Callback<bool(std::string_view)> visit) const {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream(
        zip_fopen(archive_.get(), member.c_str(), 0), zip_fclose);
    if (!stream)
        throw Error("{} cannot be unpacked: {}", in_quotes(member), zip_strerror(archive_.get()));
    std::string buffer(1 << 16, '\0');
    while (const auto count = zip_fread(stream.get(), buffer.data(), buffer.size())) {
        if (count < 0)
            throw Error("the zip archive is damaged: {}", zip_file_strerror(stream.get()));
        if (!visit(std::string_view(buffer).substr(0, count))) return;
    }
}

// In a single archive the last record ends the file, and says that the directory of members ends
// where that record starts.
void ZipArchive::refuse_trailing_data() const {
    const store::File& file = *file_;
    constexpr Index record_size = 22;
    const auto number = [&](Index at, Index bytes) {
        return file.integer_at(at, bytes, std::endian::little);
    };
    const Index tail = std::max<Index>(file.size() - record_size - 0xffff, 0);
    const Index end = tail + static_cast<Index>(file.peek(tail, file.size()).rfind("PK\x05\x06"));
    // Zip64 puts a record of 56 bytes before it, and then 20 bytes that say where that lies.
    const bool zip64 = end >= 76 && file.peek(end - 20, 4) == "PK\x06\x07";
    const bool in_place =
        zip64 ? number(end - 12, 7) == end - 76 : number(end + 16, 4) + number(end + 12, 4) == end;
    if (!in_place || end + record_size + number(end + 20, 2) != file.size()) {
        throw Error(
            "more follows the end of the zip archive; to stack files, name them all to "
            "latent-import");
    }
}

void write_zip(const std::string& from, const ZipMembers& members, const std::string& to) {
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

}  // namespace latent::formats
