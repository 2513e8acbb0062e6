#include <array>
#include <cstring>
#include <optional>

#include "base/budget.hpp"
#include "store/hdf5_api.hpp"
#include "store/raw_rows.hpp"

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
        check(read(*memory_type(out.type()), out.bytes().data()));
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

/// The numbers of a dataset straight from its file, if they lie there as they would in memory. That
/// needs no lock, and gives single rows ten times as fast.
Rows plainly_stored(const Handle& dataset, Type type, const Shape& shape) {
    const haddr_t offset = H5Dget_offset(*dataset);
    if (type == Type::text || offset == HADDR_UNDEF ||
        H5Tequal(*own(H5Dget_type(*dataset)), *memory_type(type)) <= 0 ||
        static_cast<Index>(H5Dget_storage_size(*dataset)) !=
            element_count(shape) * element_bytes(type))
        return nullptr;
    void* descriptor = nullptr;
    check(H5Fget_vfd_handle(*own(H5Iget_file_id(*dataset)), H5P_DEFAULT, &descriptor));
    return raw_rows_within(std::make_shared<File>(*static_cast<int*>(descriptor)),
                           static_cast<Index>(offset), type, shape);
}

class DatasetRows : public RowSource {
public:
    DatasetRows(Handle dataset, Type type, const Shape& shape, std::string label)
        : RowSource(type, shape.empty() ? Shape{1} : shape),
          dataset_(std::move(dataset)),
          label_(std::move(label)),
          plain_(rows() > 1024 ? plainly_stored(dataset_, type, shape) : nullptr) {}

    Array block(Index first, Index count) const override {
        return within(label_, [&] {
            if (plain_) return plain_->block(first, count);
            const Turn turn;
            Shape part = shape();
            part[0] = count;
            Array result(type(), {count, columns()});
            read_into(result, own(H5Dget_type(*dataset_)), [&](hid_t memory, void* buffer) {
                const Handle selected = select_rows(dataset_, first, count);
                return check(
                    H5Dread(*dataset_, memory, *space_of(part), *selected, H5P_DEFAULT, buffer));
            });
            return result;
        });
    }

    void expect(Stretch rows) const override {
        if (plain_) plain_->expect(rows);
    }

private:
    Handle dataset_;
    std::string label_;
    Rows plain_;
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

bool lies_elsewhere(const Handle& creation) {
    return H5Pget_layout(*creation) == H5D_VIRTUAL || H5Pget_external_count(*creation) > 0;
}

void require_filters(const Handle& creation) {
    for (int i = 0; i < H5Pget_nfilters(*creation); ++i) {
        std::array<char, 64> name{};
        const auto filter = H5Pget_filter2(*creation, i, nullptr, nullptr, nullptr, name.size(),
                                           name.data(), nullptr);
        if (H5Zfilter_avail(filter) <= 0) {
            throw Error("it is compressed with the HDF5 filter {} ({}), which is not installed",
                        in_quotes(name.data()), filter);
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
    const Turn turn;
    const Handle access = file_access();
    const Handle file = own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, *access));
    return Node(own(H5Gopen2(*file, "/", H5P_DEFAULT)));
}

Index Node::file_extent() const {
    const Turn turn;
    haddr_t end = 0;
    check(H5Fget_eoa(*own(H5Iget_file_id(*handle_)), &end));
    return static_cast<Index>(end);
}

bool Node::is_group() const {
    const Turn turn;
    return H5Iget_type(*handle_) == H5I_GROUP;
}

bool Node::has(const std::string& path) const {
    const Turn turn;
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
    const Turn turn;
    const Handle links = local_links();
    H5L_info_t link{};
    if (H5Lget_info(*handle_, path.c_str(), &link, *links) >= 0 && link.type == H5L_TYPE_EXTERNAL) {
        throw Error("{} is a link to another file, which is never followed", path);
    }
    Handle node = own(H5Oopen(*handle_, path.c_str(), *links));
    const double chunks = chunk_row_bytes(node);
    if (chunks == 0) return Node(node);
    // With room for a whole row of chunks, reading by rows inflates each chunk once.
    node.reset();
    const double room = std::min(2 * chunks, memory_budget() / 4);
    check(H5Pset_chunk_cache(*links, 10007, static_cast<std::size_t>(room), 1));
    return Node(own(H5Dopen2(*handle_, path.c_str(), *links)));
}

Strings Node::children() const {
    const Turn turn;
    unsigned order = 0;
    check(H5Pget_link_creation_order(*own(H5Gget_create_plist(*handle_)), &order));
    Strings names;
    check(H5Literate(*handle_, order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC,
                     nullptr, collect_name<H5L_info_t>, &names));
    return names;
}

Strings Node::datasets() const {
    const Turn turn;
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
    const Turn turn;
    return H5Iget_type(*handle_) == H5I_DATASET && type_for(own(H5Dget_type(*handle_)));
}

Rows Node::rows(const std::string& label) const {
    const Turn turn;
    if (is_group()) throw Error("it is a group, not an array");
    const auto type = type_for(own(H5Dget_type(*handle_)));
    if (!type) throw Error("it holds compound or other values that are neither numbers nor text");
    const Handle creation = own(H5Dget_create_plist(*handle_));
    if (lies_elsewhere(creation))
        throw Error("its values lie in other files, which are never read");
    require_filters(creation);
    return std::make_shared<DatasetRows>(handle_, *type, shape_of(own(H5Dget_space(*handle_))),
                                         label);
}

std::map<std::string, Array> Node::attributes() const {
    const Turn turn;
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

}  // namespace latent::store::hdf5
