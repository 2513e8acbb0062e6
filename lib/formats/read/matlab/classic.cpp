#include <matio.h>
#include <zlib.h>

#include <array>
#include <cstring>
#include <map>

#include "formats/read/matlab/variable.hpp"
#include "store/hdf5/sparse.hpp"

namespace latent::formats::matlab {
namespace {

using MatioFile = std::shared_ptr<mat_t>;
using MatioVariable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

/// matio reports most damage only in its log.
thread_local std::string matio_error;

/// Whether the message is const depends on matio's version.
template <class Message>
void log_matio_error(int /*level*/, Message* message) {
    if (matio_error.empty()) matio_error = trim(message);
}

[[noreturn]] void refuse_damage() {
    throw Error("the MATLAB file is truncated or damaged{}",
                matio_error.empty() ? "" : fmt::format(" ({})", matio_error));
}

Shape extents_of(const matvar_t& variable) {
    return variable.dims ? Shape(variable.dims, variable.dims + variable.rank) : Shape();
}

Array copy_of(const void* values, matio_types stored, const Shape& shape) {
    static const std::map<matio_types, Type> types{
        {MAT_T_UINT8, Type::uint8},   {MAT_T_INT8, Type::int8},     {MAT_T_UINT16, Type::uint16},
        {MAT_T_INT16, Type::int16},   {MAT_T_UINT32, Type::uint32}, {MAT_T_INT32, Type::int32},
        {MAT_T_UINT64, Type::uint64}, {MAT_T_INT64, Type::int64},   {MAT_T_SINGLE, Type::float32},
        {MAT_T_DOUBLE, Type::float64}};
    if (!types.contains(stored) || (!values && element_count(shape) > 0)) refuse_damage();
    Array array(types.at(stored), shape);
    if (array.size() > 0) std::memcpy(array.bytes().data(), values, array.bytes().size());
    return array;
}

Rows sparse_values(const matvar_t& variable) {
    const auto& sparse = *static_cast<const mat_sparse_t*>(variable.data);
    const Index stored = std::min(sparse.nir, sparse.ndata);
    // Doubles that are whole may be stored as integers.
    const Array data =
        copy_of(sparse.data, stored > 0 ? variable.data_type : MAT_T_DOUBLE, {stored})
            .converted(variable.isLogical != 0 ? Type::uint8 : Type::float64);
    return store::sparse_columns(
        {rows_of(data), rows_of(copy_of(sparse.ir, MAT_T_UINT32, {stored})),
         rows_of(copy_of(sparse.jc, MAT_T_UINT32, {sparse.njc}))},
        extents_of(variable));
}

std::optional<std::string> text_in(const matvar_t* cell) {
    if (!cell || cell->class_type != MAT_C_CHAR || cell->rank != 2 || cell->dims[0] > 1) return {};
    if (!cell->data) return "";
    if (cell->data_size == 1)
        return std::string(static_cast<const char*>(cell->data), cell->nbytes);
    return from_utf16({static_cast<const std::byte*>(cell->data), cell->nbytes});
}

Rows values_of(matvar_t& variable) {
    const Shape shape = extents_of(variable);
    if (!variable.data || shape.empty()) refuse_damage();
    // Of a sparse matrix in version 4, matio learns this only with the values.
    if (variable.isComplex != 0)
        throw Error("it holds complex numbers; save it from MATLAB as a real matrix");
    if (variable.class_type == MAT_C_SPARSE) return sparse_values(variable);
    if (variable.class_type == MAT_C_CELL) {
        Strings cells;
        for (int i = 0; i < element_count(shape); ++i) {
            const auto text = text_in(Mat_VarGetCell(&variable, i));
            if (!text) return nullptr;
            cells.push_back(*text);
        }
        return cell_texts(cells, shape);
    }
    if (variable.nbytes < element_count(shape) * Mat_SizeOf(variable.data_type)) refuse_damage();
    return transposed_rows(
        rows_of(copy_of(variable.data, variable.data_type, {shape.rbegin(), shape.rend()})));
}

std::string kind_of(const matvar_t& variable) {
    static const Strings classes{"empty",  "cell",   "struct", "object", "char",     "sparse",
                                 "double", "single", "int8",   "uint8",  "int16",    "uint16",
                                 "int32",  "uint32", "int64",  "uint64", "function", "object"};
    const auto& name = classes[std::min<std::size_t>(variable.class_type, classes.size() - 1)];
    if (variable.isComplex != 0) return "complex " + name;
    return variable.isLogical != 0 && name != "sparse" ? "logical" : name;
}

/// `about` is the variable `name`, or its `field`, without the values.
Variable listed_variable(const MatioFile& file, const store::Input& input, const matvar_t& about,
                         const std::string& name, const std::string& field) {
    Variable variable{field.empty() ? name : name + '.' + field, kind_of(about), extents_of(about)};
    const bool numbers = about.class_type >= MAT_C_SPARSE && about.class_type <= MAT_C_UINT64;
    if (about.isComplex != 0 || (!numbers && about.class_type != MAT_C_CELL)) return variable;
    constexpr Index best_compression = 1032;  // of zlib; and a value takes a byte at least
    if (about.class_type != MAT_C_SPARSE &&
        element_count(variable.shape) / best_compression > input.file()->size()) {
        throw Error("the MATLAB file is damaged: it is too short for {}, which it declares as {}",
                    in_quotes(variable.name), describe(variable.shape));
    }
    variable.read = [file, name, field] {
        matio_error.clear();
        const MatioVariable whole(Mat_VarRead(file.get(), name.c_str()), Mat_VarFree);
        if (!whole || !matio_error.empty()) refuse_damage();
        matvar_t* part = field.empty() ? whole.get()
                                       : Mat_VarGetStructFieldByName(whole.get(), field.c_str(), 0);
        if (!part) refuse_damage();
        return values_of(*part);
    };
    return variable;
}

/// matio stops inflating before it comes to the checksum.
void require_checksum(const store::File& file, IndexRange bytes) {
    z_stream stream{};
    if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
    const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
    constexpr Index piece = 1 << 18;
    std::vector<Bytef> discarded(piece);
    for (Index at = bytes.first; at < bytes.end(); at += piece) {
        std::string packed = file.peek(at, std::min(piece, bytes.end() - at));
        stream.next_in = reinterpret_cast<Bytef*>(packed.data());
        stream.avail_in = static_cast<uInt>(packed.size());
        for (int status = Z_OK; status != Z_BUF_ERROR;) {
            stream.next_out = discarded.data();
            stream.avail_out = piece;
            status = inflate(&stream, Z_NO_FLUSH);
            if (status == Z_STREAM_END) return;
            if (status != Z_OK && status != Z_BUF_ERROR) refuse_damage();
        }
    }
    refuse_damage();
}

/// In version 5 each variable starts with its type and length. matio would overlook a lost end.
void require_whole(const store::File& file) {
    const auto order = file.peek(126, 2) == "MI" ? std::endian::big : std::endian::little;
    const auto integer_at = [&](Index offset) { return file.integer_at(offset, 4, order); };
    for (Index offset = 128; offset < file.size();) {
        const IndexRange bytes{offset + 8, integer_at(offset + 4)};
        if (bytes.end() > file.size()) refuse_damage();
        if (integer_at(offset) == MAT_T_COMPRESSED) require_checksum(file, bytes);
        offset = bytes.end();
    }
}

/// In version 4 each starts with five integers: its type, rows, columns, whether it is complex, and
/// the length of its name. matio would stop silently at anything that is not a variable.
void require_whole_version_4(const store::File& file) {
    static constexpr std::array<Index, 6> value_bytes{8, 4, 4, 2, 2, 1};  // by the type's tens
    for (Index offset = 0; offset < file.size();) {
        const bool little = file.integer_at(offset, 4, std::endian::little) < 1000;
        const auto integer = [&](Index at) {
            return file.integer_at(offset + 4 * at, 4,
                                   little ? std::endian::little : std::endian::big);
        };
        const Index type = integer(0) - (little ? 0 : 1000);
        if (type < 0 || type > 52 || integer(3) > 1) refuse_damage();
        offset +=
            20 + integer(4) +
            element_count(Shape{integer(1), integer(2), 1 + integer(3), value_bytes[type / 10]});
        if (offset > file.size()) refuse_damage();
    }
}

}  // namespace

Variables classic_variables(const store::Input& input) {
    Mat_LogInitFunc("latent-tools", log_matio_error);
    matio_error.clear();
    const MatioFile file(Mat_Open(input.path().c_str(), MAT_ACC_RDONLY), Mat_Close);
    if (!file) refuse_damage();
    if (Mat_GetVersion(file.get()) == MAT_FT_MAT5) require_whole(*input.file());
    if (Mat_GetVersion(file.get()) == MAT_FT_MAT4) require_whole_version_4(*input.file());
    Variables variables;
    while (const MatioVariable about{Mat_VarReadNextInfo(file.get()), Mat_VarFree}) {
        matio_error.clear();
        // Objects, such as strings and tables, have no name here, nor has the store of their parts.
        const std::string name = about->name ? about->name : "";
        if (about->class_type == MAT_C_OPAQUE)
            variables.push_back({name.empty() ? "?" : name, "object"});
        if (about->class_type == MAT_C_OPAQUE || name.empty()) continue;
        variables.push_back(listed_variable(file, input, *about, name, ""));
        if (about->class_type != MAT_C_STRUCT || element_count(extents_of(*about)) != 1) continue;
        char* const* fields = Mat_VarGetStructFieldnames(about.get());
        for (unsigned i = 0; fields && i < Mat_VarGetNumberOfFields(about.get()); ++i) {
            if (const matvar_t* field = Mat_VarGetStructFieldByIndex(about.get(), i, 0))
                variables.push_back(listed_variable(file, input, *field, name, fields[i]));
        }
    }
    if (!matio_error.empty()) refuse_damage();
    return variables;
}

}  // namespace latent::formats::matlab
