#include "formats/npz.hpp"

#include <fcntl.h>
#include <zip.h>

#include "formats/npy.hpp"

namespace latent::formats {
namespace {

Strings array_names(zip_t* archive) {
    Strings names;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
        const char* name = zip_get_name(archive, i, 0);
        const std::string_view entry = name ? name : "";
        if (entry.ends_with(".npy")) names.emplace_back(entry.substr(0, entry.size() - 4));
    }
    return names;
}

void unpack(zip_t* archive, const std::string& entry, const store::File& target) {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
        zip_fopen(archive, entry.c_str(), 0), zip_fclose);
    if (!member) throw Error("the array cannot be unpacked: {}", zip_strerror(archive));
    std::vector<std::byte> buffer(1 << 20);
    while (const auto count = zip_fread(member.get(), buffer.data(), buffer.size())) {
        if (count < 0)
            throw Error("the zip archive is damaged: {}", zip_file_strerror(member.get()));
        target.write(std::span(buffer).first(count));
    }
}

}  // namespace

bool is_zip(const store::File& file) {
    return file.peek(0, 4) == "PK\x03\x04";
}

Rows read_npz(const store::Input& input) {
    const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
        zip_open(input.path().c_str(), ZIP_RDONLY, nullptr), zip_discard);
    if (!archive) throw Error("the zip archive is truncated or damaged");
    const Strings names = array_names(archive.get());
    if (names.empty())
        throw Error(
            "it is a zip archive, such as .xlsx, without NumPy arrays; save the table as CSV");
    if (position(names, "format") && position(names, "shape") && position(names, "data"))
        throw Error("it holds a sparse matrix, which cannot be read; save a dense one");
    std::string name = input.location().array;
    if (name.empty() && names.size() > 1)
        throw Error("it holds several arrays; name one as FILE:ARRAY: {}", join(names, ", "));
    if (name.empty()) name = names[0];
    if (!position(names, name)) throw Error("there is no such array; there are {}", listed(names));

    const store::TemporaryFile copy(store::temporary_directory());
    unpack(archive.get(), name + ".npy", store::File(copy.path(), O_WRONLY));
    const store::Input unpacked{store::Location(copy.path())};
    if (!is_npy(*unpacked.file())) throw Error("{} is not a NumPy array", in_quotes(name));
    return read_npy(unpacked);
}

}  // namespace latent::formats
