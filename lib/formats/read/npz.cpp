// NumPy's .npz: a zip archive of .npy files. One that holds a SciPy sparse matrix is one array.

#include "formats/input_format.hpp"
#include "formats/zip.hpp"
#include "store/hdf5/sparse.hpp"

namespace latent::formats {
namespace {

[[noreturn]] void refuse_other_zip(const Strings& members) {
    const auto has = [&](std::string_view start) {
        return std::ranges::any_of(members,
                                   [&](const auto& name) { return name.starts_with(start); });
    };
    if (has("xl/workbook.bin"))
        throw Error("it is a binary Excel workbook (.xlsb); save it as .xlsx or CSV");
    if (has("content.xml") && has("mimetype"))
        throw Error("it is an OpenDocument file (.ods); save it as .xlsx or CSV");
    throw Error(
        "it is a zip archive of {}, without NumPy arrays; unpack it, or save the table as CSV",
        listed(members));
}

Rows read_member(const ZipArchive& archive, const std::string& name) {
    const auto copy = store::named_scratch_file();
    archive.read(name + ".npy", [&](std::string_view chunk) {
        store::within_scratch([&] { copy->file().write(chunk); });
        return true;
    });
    const store::Input unpacked{store::Location(copy->path())};
    Progress silent;
    if (!npy_input.matches({unpacked, {}, silent}))
        throw Error("{} is not a NumPy array", in_quotes(name));
    return npy_input.read({unpacked, {}, silent}).values;
}

Rows read_scipy_matrix(const ZipArchive& archive, const std::string& label) {
    const auto member = [&](const char* name) {
        return within(name, [&] { return read_member(archive, name); });
    };
    const auto integers = [&](const char* name) {
        Rows values = member(name);
        if (values->type() >= Type::float32)
            throw Error("the sparse matrix is damaged: {} must hold integers", name);
        return values;
    };
    const auto form = join(member("format")->all().to_vector<std::string>(), "");
    const Shape shape = integers("shape")->all().to_vector<Index>();
    if (shape.size() != 2 || (form != "csr" && form != "csc" && form != "coo")) {
        throw Error("it holds a sparse array of {} in the form {}; save a matrix after tocsr()",
                    describe(shape), in_quotes(form));
    }
    if (form == "coo")
        return store::sparse_entries({integers("row"), integers("col"), member("data")}, shape);
    const store::SparseParts parts{member("data"), member("indices"), member("indptr")};
    return form == "csr" ? store::sparse_rows(parts, shape, label)
                         : store::sparse_columns(parts, shape);
}

bool is_npz(const ReadRequest& request) {
    return is_zip(request.file());
}

/// The array that FILE:ARRAY names, or the only one.
AnnotatedArray read_npz(const ReadRequest& request) {
    const ZipArchive archive(request.input);
    const Strings members = archive.members();
    Strings names;
    for (const auto& member : members) {
        if (member.ends_with(".npy")) names.push_back(member.substr(0, member.size() - 4));
    }
    if (names.empty()) refuse_other_zip(members);
    archive.refuse_trailing_data();
    std::string name = request.array();
    if (name.empty() && position(names, "format") && position(names, "shape") &&
        position(names, "data")) {
        static const Strings parts{"format.npy", "shape.npy", "data.npy", "indices.npy",
                                   "indptr.npy", "row.npy",   "col.npy",  "_is_array.npy"};
        Strings others = members;
        std::erase_if(others, [](const std::string& member) { return position(parts, member); });
        request.note_others("the sparse matrix", others);
        return {read_scipy_matrix(archive, request.name())};
    }
    if (name.empty() && names.size() > 1)
        throw Error("it holds several arrays; name one as FILE:ARRAY: {}", join(names, ", "));
    if (name.empty()) {
        name = names[0];
        request.note_others(name + ".npy", members);
    }
    if (!position(names, name)) throw Error("there is no such array; there are {}", listed(names));
    return {read_member(archive, name)};
}

}  // namespace

const InputFormat npz_input{.matches = is_npz, .read = read_npz, .has_named_arrays = true};

}  // namespace latent::formats
