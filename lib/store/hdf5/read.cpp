#include <array>
#include <cstring>
#include <optional>

#include "base/memory_budget.hpp"
#include "store/hdf5/api.hpp"
#include "store/io/raw_rows.hpp"

namespace latent::store::hdf5 {
namespace {

std::optional<Type> type_for(const Handle& stored) {
    const auto bytes = static_cast<Index>(H5Tget_size(*stored));
    switch (H5Tget_class(*stored)) {
        case H5T_ENUM:  // h5py's booleans among them
            return type_for(own(H5Tget_super(*stored)));
        case H5T_INTEGER:
            return integer_type(bytes == 1 || bytes == 2 || bytes == 4 ? bytes : 8,
                                H5Tget_sign(*stored) != H5T_SGN_NONE);
        case H5T_BITFIELD:  // the booleans of PyTables
            return bytes == 1 ? std::optional(Type::uint8) : std::nullopt;
        case H5T_FLOAT:
            return bytes <= 4 ? Type::float32 : Type::float64;
        case H5T_STRING:
            return Type::text;
        default:
            return {};
    }
}

/// Fills `out` through `read`, which is given a type in memory and a buffer of that type.
void read_into(const Array& out, const Handle& stored, Callback<herr_t(hid_t, void*)> read) {
    if (out.size() == 0) return;
    if (out.type() != Type::text) {
        const bool bits = H5Tget_class(*stored) == H5T_BITFIELD;  // HDF5 makes no integers of them
        check(read(bits ? *stored : *memory_type(out.type()), out.bytes().data()));
        return;
    }
    // HDF5 converts neither between lengths nor between character sets: read text as it is stored.
    const auto texts = out.as<std::string>();
    if (check(H5Tis_variable_str(*stored)) > 0) {
        std::vector<char*> pointers(texts.size());
        check(read(*stored, static_cast<void*>(pointers.data())));
        for (std::size_t i = 0; i < texts.size(); ++i) {
            if (pointers[i]) texts[i] = pointers[i];
            H5free_memory(pointers[i]);
        }
        return;
    }
    const std::size_t length = H5Tget_size(*stored);
    Buffer<char> characters(texts.size() * length);
    check(read(*stored, characters.data()));
    for (std::size_t i = 0; i < texts.size(); ++i) {
        const char* start = &characters[i * length];
        texts[i].assign(start, strnlen(start, length));
        if (H5Tget_strpad(*stored) == H5T_STR_SPACEPAD)
            texts[i].erase(texts[i].find_last_not_of(' ') + 1);
    }
}

File file_of(const Handle& object) {
    void* descriptor = nullptr;
    check(H5Fget_vfd_handle(*own(H5Iget_file_id(*object)), H5P_DEFAULT, &descriptor));
    return File(*static_cast<int*>(descriptor));
}

/// Reads a dataset straight from its file, if it is contiguous and of a native type; else null.
/// That needs no lock, and gives single rows ten times as fast.
Rows contiguous_rows(const Handle& dataset, Type type, const Shape& shape) {
    const haddr_t offset = H5Dget_offset(*dataset);
    if (type == Type::text || offset == HADDR_UNDEF ||
        H5Tequal(*own(H5Dget_type(*dataset)), *memory_type(type)) <= 0 ||
        static_cast<Index>(H5Dget_storage_size(*dataset)) !=
            element_count(shape) * element_bytes(type))
        return nullptr;
    return raw_rows_within(std::make_shared<File>(file_of(dataset)), static_cast<Index>(offset),
                           type, shape);
}

/// What is read of each element of a dataset: all of it, or one field of a record.
struct Member {
    /// The type in memory that receives this member, given that of a single value.
    Handle in_memory(hid_t value) const {
        const std::vector<hsize_t> sizes(extents.begin(), extents.end());
        Handle whole =
            own(sizes.empty()
                    ? H5Tcopy(value)
                    : H5Tarray_create2(value, static_cast<unsigned>(sizes.size()), sizes.data()));
        if (field.empty()) return whole;
        Handle record = own(H5Tcreate(H5T_COMPOUND, H5Tget_size(*whole)));
        check(H5Tinsert(*record, field.c_str(), 0, *whole));
        return record;
    }

    Handle stored;  ///< the type of a single value
    std::string field{};
    Shape extents{};  ///< of a field that is an array
};

Member field_member(const Handle& dataset, const std::string& name) {
    const Handle record = own(H5Dget_type(*dataset));
    const int number = check(H5Tget_member_index(*record, name.c_str()));
    const Handle stored = own(H5Tget_member_type(*record, number));
    if (H5Tget_class(*stored) != H5T_ARRAY) return {stored, name};
    std::vector<hsize_t> extents(check(H5Tget_array_ndims(*stored)));
    check(H5Tget_array_dims2(*stored, extents.data()));
    return {own(H5Tget_super(*stored)), name, {extents.begin(), extents.end()}};
}

std::string name_of_member(const Handle& type, int number) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(*type, number),
                                                        H5free_memory);
    if (!name) fail();
    return name.get();
}

/// The number of filters that change the size of a chunk. An Error if a filter is not installed.
int count_compressors(const Handle& dataset) {
    const Handle creation = own(H5Dget_create_plist(*dataset));
    int compressors = 0;
    for (int i = 0; i < H5Pget_nfilters(*creation); ++i) {
        std::array<char, 64> name{};
        const auto filter = H5Pget_filter2(*creation, i, nullptr, nullptr, nullptr, name.size(),
                                           name.data(), nullptr);
        if (H5Zfilter_avail(filter) <= 0) {
            throw Error("it is compressed with the HDF5 filter {} ({}), which is not installed",
                        in_quotes(name.data()), filter);
        }
        if (filter != H5Z_FILTER_SHUFFLE && filter != H5Z_FILTER_FLETCHER32) ++compressors;
    }
    return compressors;
}

class DatasetRows : public RowSource {
public:
    DatasetRows(Handle dataset, Member member, Type type, const Shape& shape, std::string label)
        : RowSource(type, shape),
          dataset_(std::move(dataset)),
          member_(std::move(member)),
          label_(std::move(label)),
          compressed_twice_(count_compressors(dataset_) > 1),
          contiguous_(rows() > min_direct_rows ? contiguous_rows(dataset_, type, shape) : nullptr) {
    }

    Array block(Index first, Index count) const override {
        return within(label_, [&] {
            if (contiguous_) return contiguous_->block(first, count);
            const LibraryLock lock;
            expect_whole_lzf_chunks(!compressed_twice_);
            Shape elements(shape().begin(), shape().end() - std::ssize(member_.extents));
            elements[0] = count;
            Array result(type(), {count, columns()});
            read_into(result, member_.stored, [&](hid_t value, void* buffer) {
                const Handle selected = select_rows(dataset_, first, count);
                return check(H5Dread(*dataset_, *member_.in_memory(value), *space_of(elements),
                                     *selected, H5P_DEFAULT, buffer));
            });
            return result;
        });
    }

    void prefetch(IndexRange rows) const override {
        if (contiguous_) contiguous_->prefetch(rows);
    }

private:
    static constexpr Index min_direct_rows = 1024;  // fewer are not worth another descriptor

    Handle dataset_;
    Member member_;
    std::string label_;
    bool compressed_twice_;
    Rows contiguous_;
};

/// Properties under which a link to another file is not followed.
Handle local_links() {
    Handle properties = own(H5Pcreate(H5P_DATASET_ACCESS));
    const auto refuse = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                           void*) { return herr_t{-1}; };
    check(H5Pset_elink_cb(*properties, refuse, nullptr));
    return properties;
}

/// The bytes of the chunks that a row lies in; 0 if it is not a dataset with chunks.
double chunk_row_bytes(const Handle& node) {
    if (H5Iget_type(*node) != H5I_DATASET) return 0;
    const Handle creation = own(H5Dget_create_plist(*node));
    if (H5Pget_layout(*creation) != H5D_CHUNKED) return 0;
    const Shape shape = shape_of(own(H5Dget_space(*node)));
    std::vector<hsize_t> chunk(shape.size());
    check(H5Pget_chunk(*creation, static_cast<int>(chunk.size()), chunk.data()));
    auto bytes = static_cast<double>(H5Tget_size(*own(H5Dget_type(*node))));
    for (std::size_t d = 0; d < shape.size(); ++d) {
        const auto extent = std::max<Index>(static_cast<Index>(chunk[d]), 1);
        bytes *= static_cast<double>(d == 0 ? extent : round_up(shape[d], extent));
    }
    return bytes;
}

/// A few bytes of a file can declare any size, as what was never written reads as zeros.
void require_storage(const Handle& dataset, const Shape& shape) {
    const auto element = std::max<std::size_t>(H5Tget_size(*own(H5Dget_type(*dataset))), 1);
    const double declared =
        static_cast<double>(element_count(shape)) * static_cast<double>(element);
    constexpr double harmless_bytes = 1 << 26;
    constexpr double max_compression = 10'000;  // deflate reaches about 1,000
    if (declared <= harmless_bytes) return;
    hsize_t file_size = 0;
    check(H5Fget_filesize(*own(H5Iget_file_id(*dataset)), &file_size));
    const auto stored = std::min(H5Dget_storage_size(*dataset), file_size);
    if (declared > max_compression * static_cast<double>(stored)) {
        throw Error(
            "it declares an array of {}, which takes {}, but stores only {}; it is damaged or was "
            "never filled",
            describe(shape), describe_bytes(declared), counted(static_cast<Index>(stored), "byte"));
    }
}

Rows dataset_rows(const Handle& dataset, Shape shape, const Member& member,
                  const std::string& label) {
    const auto type = type_for(member.stored);
    if (!type) throw Error("it holds compound or other values that are neither numbers nor text");

    require_storage(dataset, shape);
    if (shape.empty()) shape = {1};
    shape.insert(shape.end(), member.extents.begin(), member.extents.end());
    return std::make_shared<DatasetRows>(dataset, member, *type, shape, label);
}

/// HDF5 would overlook a second file, or anything else, that is joined to the end of the first.
void refuse_trailing_bytes(const Handle& file) {
    haddr_t end = 0;
    check(H5Fget_eoa(*file, &end));
    const File bytes = file_of(file);
    constexpr Index piece = 1 << 16;
    constexpr std::string_view padding("\0\r\n", 3);
    for (auto at = static_cast<Index>(end); at < bytes.size(); at += piece) {
        if (bytes.peek(at, piece).find_first_not_of(padding) != std::string::npos) {
            throw Error(
                "more follows the end of the HDF5 file; to stack files, name them all to "
                "latent-import");
        }
    }
}

template <class Information>
herr_t collect_name(hid_t /*parent*/, const char* name, const Information* /*about*/, void* names) {
    static_cast<Strings*>(names)->emplace_back(name);
    return 0;
}

}  // namespace

Node Node::open(const std::string& path) {
    const LibraryLock lock;
    const Handle access = file_access();
    const Handle file = own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, *access));
    refuse_trailing_bytes(file);
    return Node(own(H5Gopen2(*file, "/", H5P_DEFAULT)));
}

bool Node::is_group() const {
    const LibraryLock lock;
    return H5Iget_type(*handle_) == H5I_GROUP;
}

bool Node::has(const std::string& path) const {
    const LibraryLock lock;
    const Handle links = local_links();
    // H5Lexists fails on a missing group in mid-path, but so it does on damage, which must show.
    for (auto slash = path.find('/', 1); slash != std::string::npos;
         slash = path.find('/', slash + 1)) {
        const auto parent = path.substr(0, slash);
        if (check(H5Lexists(*handle_, parent.c_str(), *links)) == 0 || !(*this)[parent].is_group())
            return false;
    }
    return check(H5Lexists(*handle_, path.c_str(), *links)) > 0;
}

Node Node::operator[](const std::string& path) const {
    const LibraryLock lock;
    const Handle links = local_links();
    H5L_info_t link{};
    if (H5Lget_info(*handle_, path.c_str(), &link, *links) >= 0 && link.type == H5L_TYPE_EXTERNAL)
        throw Error("{} is a link to another file, which is never followed", path);
    Handle node = own(H5Oopen(*handle_, path.c_str(), *links));
    const double chunks = chunk_row_bytes(node);
    if (chunks == 0) return Node(node);
    // With a cache for a whole row of chunks, reading by rows inflates each chunk once.
    node.reset();
    const auto capacity = static_cast<std::size_t>(std::min(2 * chunks, memory_budget() / 4));
    constexpr std::size_t hash_slots = 10007;  // HDF5 advises a prime
    check(H5Pset_chunk_cache(*links, hash_slots, capacity, 1.0));
    return Node(own(H5Dopen2(*handle_, path.c_str(), *links)));
}

Strings Node::children() const {
    const LibraryLock lock;
    unsigned order = 0;
    check(H5Pget_link_creation_order(*own(H5Gget_create_plist(*handle_)), &order));
    Strings names;
    check(H5Literate(*handle_, order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC,
                     nullptr, collect_name<H5L_info_t>, &names));
    return names;
}

Strings Node::datasets() const {
    const LibraryLock lock;
    Strings paths;
    const auto collect = [](hid_t parent, const char* name, const H5L_info_t* link, void* names) {
        return link->type == H5L_TYPE_HARD ? collect_name(parent, name, link, names) : 0;
    };
    check(H5Lvisit(*handle_, H5_INDEX_NAME, H5_ITER_INC, collect, &paths));
    std::erase_if(paths, [&](const auto& path) {
        return H5Iget_type(*(*this)[path].handle_) != H5I_DATASET;
    });
    return paths;
}

bool Node::is_readable() const {
    const LibraryLock lock;
    return H5Iget_type(*handle_) == H5I_DATASET && type_for(own(H5Dget_type(*handle_)));
}

Shape Node::shape() const {
    const LibraryLock lock;
    if (is_group()) throw Error("it is a group, not an array");
    // First, since HDF5 opens the sources of a virtual dataset to learn its extents.
    const Handle creation = own(H5Dget_create_plist(*handle_));
    if (H5Pget_layout(*creation) == H5D_VIRTUAL || H5Pget_external_count(*creation) > 0)
        throw Error("its values lie in other files, which are never read");
    return shape_of(own(H5Dget_space(*handle_)));
}

Rows Node::rows(const std::string& label) const {
    const LibraryLock lock;
    const Shape extents = shape();
    return dataset_rows(handle_, extents, {own(H5Dget_type(*handle_))}, label);
}

Strings Node::fields() const {
    const LibraryLock lock;
    if (H5Iget_type(*handle_) != H5I_DATASET) return {};
    const Handle record = own(H5Dget_type(*handle_));
    Strings names;
    for (int i = 0; H5Tget_class(*record) == H5T_COMPOUND && i < H5Tget_nmembers(*record); ++i)
        names.push_back(name_of_member(record, i));
    return names;
}

Rows Node::field(const std::string& name, const std::string& label) const {
    const LibraryLock lock;
    return dataset_rows(handle_, shape(), field_member(handle_, name), label);
}

std::map<Index, std::string> Node::enumeration(const std::string& field) const {
    const LibraryLock lock;
    if (is_group()) return {};
    const Handle type =
        field.empty() ? own(H5Dget_type(*handle_)) : field_member(handle_, field).stored;
    if (H5Tget_class(*type) != H5T_ENUM || H5Tget_size(*type) > sizeof(Index)) return {};
    const Handle base = own(H5Tget_super(*type));
    std::map<Index, std::string> names;
    for (int i = 0; i < H5Tget_nmembers(*type); ++i) {
        Index code = 0;
        check(H5Tget_member_value(*type, i, &code));
        check(H5Tconvert(*base, H5T_NATIVE_INT64, 1, &code, nullptr, H5P_DEFAULT));
        names[code] = name_of_member(type, i);
    }
    return names;
}

std::vector<Node> Node::referents() const {
    const LibraryLock lock;
    require_storage(handle_, shape());
    std::vector<hobj_ref_t> references(element_count(shape()));
    check(H5Dread(*handle_, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, references.data()));
    std::vector<Node> nodes;
    nodes.reserve(references.size());
    for (const auto& reference : references)
        nodes.emplace_back(own(H5Rdereference2(*handle_, H5P_DEFAULT, H5R_OBJECT, &reference)));
    return nodes;
}

std::map<std::string, Array> Node::attributes() const {
    const LibraryLock lock;
    Strings names;
    check(H5Aiterate2(*handle_, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name<H5A_info_t>,
                      &names));
    std::map<std::string, Array> result;
    for (const auto& name : names) {
        const Handle attribute = own(H5Aopen(*handle_, name.c_str(), H5P_DEFAULT));
        const Handle stored = own(H5Aget_type(*attribute));
        const auto type = type_for(stored);
        if (!type) continue;
        result[name] = Array(*type, shape_of(own(H5Aget_space(*attribute))));
        read_into(result[name], stored,
                  [&](hid_t memory, void* buffer) { return H5Aread(*attribute, memory, buffer); });
    }
    return result;
}

std::string Node::attribute(const std::string& name) const {
    const Array value = attributes()[name];
    return value.size() == 1 ? value.to_vector<std::string>()[0] : "";
}

}  // namespace latent::store::hdf5
