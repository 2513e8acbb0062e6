// NumPy's .npz: a zip archive of .npy files. One that holds a SciPy sparse matrix is one array.

#include <fcntl.h>
#include <zip.h>

#include "formats/input_format.hpp"
#include "store/hdf5/sparse.hpp"

namespace latent::formats {
namespace {

/// The names of the members, other than folders.
Strings zip_members(zip_t* archive) {
    Strings names;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
        const char* name = zip_get_name(archive, i, 0);
        if (name && !std::string_view(name).ends_with('/')) names.emplace_back(name);
    }
    return names;
}

/// Of archives that are joined end to end, libzip would read one. In a single archive the last
/// record ends the file, and says that the directory of members ends where that record starts.
void require_one_archive(const store::File& file) {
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

[[noreturn]] void refuse_other_zip(const Strings& members) {
    const auto has = [&](std::string_view start) {
        return std::ranges::any_of(members,
                                   [&](const auto& name) { return name.starts_with(start); });
    };
    if (has("xl/workbook.")) throw Error("it is an Excel workbook (.xlsx); save the sheet as CSV");
    if (has("content.xml") && has("mimetype"))
        throw Error("it is an OpenDocument file (.ods); save the sheet as CSV");
    throw Error(
        "it is a zip archive of {}, without NumPy arrays; unpack it, or save the table as CSV",
        listed(members));
}

void unpack(zip_t* archive, const std::string& entry, const store::File& target) {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
        zip_fopen(archive, entry.c_str(), 0), zip_fclose);
    if (!member) throw Error("the array cannot be unpacked: {}", zip_strerror(archive));
    std::vector<std::byte> buffer(1 << 20);
    while (const auto count = zip_fread(member.get(), buffer.data(), buffer.size())) {
        if (count < 0)
            throw Error("the zip archive is damaged: {}", zip_file_strerror(member.get()));
        store::within_scratch([&] { target.write(std::span(buffer).first(count)); });
    }
}

Rows read_member(zip_t* archive, const std::string& name) {
    const auto copy = store::named_scratch_file();
    unpack(archive, name + ".npy", store::File(copy->path(), O_WRONLY));
    const store::Input unpacked{store::Location(copy->path())};
    Progress silent;
    if (!npy_input.matches({unpacked, {}, silent}))
        throw Error("{} is not a NumPy array", in_quotes(name));
    return npy_input.read({unpacked, {}, silent}).values;
}

Rows read_scipy_matrix(zip_t* archive, const std::string& label) {
    const auto member = [&](const char* name) {
        return within(name, [&] { return read_member(archive, name); });
    };
    const auto integers = [&](const char* name) {
        const Array values = member(name)->all();
        if (values.type() >= Type::float32)
            throw Error("the sparse matrix is damaged: {} must hold integers", name);
        return values.to_vector<Index>();
    };
    const auto form = join(member("format")->all().to_vector<std::string>(), "");
    const Shape shape = integers("shape");
    if (shape.size() != 2 || (form != "csr" && form != "csc" && form != "coo")) {
        throw Error("it holds a sparse array of {} in the form {}; save a matrix after tocsr()",
                    describe(shape), in_quotes(form));
    }
    if (form == "coo")
        return store::sparse_entries({integers("row"), integers("col"), member("data")->all()},
                                     shape, label);
    const store::SparseParts parts{member("data"), member("indices"), member("indptr")};
    return form == "csr" ? store::sparse_rows(parts, shape, label)
                         : store::sparse_columns(parts, shape, label);
}

bool is_zip(const ReadRequest& request) {
    return request.file().peek(0, 4) == "PK\x03\x04";
}

/// The array that FILE:ARRAY names, or the only one.
AnnotatedArray read_npz(const ReadRequest& request) {
    const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
        zip_open(request.input.path().c_str(), ZIP_RDONLY, nullptr), zip_discard);
    if (!archive) throw Error("the zip archive is truncated or damaged");
    const Strings members = zip_members(archive.get());
    Strings names;
    for (const auto& member : members) {
        if (member.ends_with(".npy")) names.push_back(member.substr(0, member.size() - 4));
    }
    if (names.empty()) refuse_other_zip(members);
    require_one_archive(request.file());
    std::string name = request.array();
    if (name.empty() && position(names, "format") && position(names, "shape") &&
        position(names, "data")) {
        static const Strings parts{"format.npy", "shape.npy", "data.npy", "indices.npy",
                                   "indptr.npy", "row.npy",   "col.npy",  "_is_array.npy"};
        Strings others = members;
        std::erase_if(others, [](const std::string& member) { return position(parts, member); });
        request.note_others("the sparse matrix", others);
        return {read_scipy_matrix(archive.get(), request.name())};
    }
    if (name.empty() && names.size() > 1)
        throw Error("it holds several arrays; name one as FILE:ARRAY: {}", join(names, ", "));
    if (name.empty()) {
        name = names[0];
        request.note_others(name + ".npy", members);
    }
    if (!position(names, name)) throw Error("there is no such array; there are {}", listed(names));
    return {read_member(archive.get(), name)};
}

}  // namespace

const InputFormat npz_input{.matches = is_zip, .read = read_npz, .has_named_arrays = true};

}  // namespace latent::formats
