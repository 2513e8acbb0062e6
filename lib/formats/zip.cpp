#include "formats/zip.hpp"

#include "base/error.hpp"

namespace latent::formats {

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

}  // namespace latent::formats
