#include "store/hdf5/api.hpp"

namespace latent::store::hdf5 {
namespace {

Handle without_timestamps(hid_t property_class) {
    Handle properties = own(H5Pcreate(property_class));
    check(H5Pset_obj_track_times(*properties, false));
    return properties;
}

/// Calls `write` with the elements of `array` laid out as memory_type() says.
void write_from(const Array& array, Callback<void(const void*)> write) {
    if (array.size() == 0) return;
    if (array.type() != Type::text) return write(array.bytes().data());
    std::vector<const char*> pointers;
    for (const auto& text : array.as<std::string>()) pointers.push_back(text.c_str());
    write(static_cast<const void*>(pointers.data()));
}

std::string parent_of(const std::string& path) {
    return path.substr(0, path.rfind('/'));
}

}  // namespace

Writer::Writer(const std::string& path, Mode mode) {
    const LibraryLock lock;
    const Handle access = file_access();
    // A dataset with unwritten values cannot be closed on a full disk, and HDF5 1.14 then crashes.
    check(H5Pset_sieve_buf_size(*access, 0));
    const bool creating = mode == Mode::create;
    check(H5Pset_libver_bounds(*access, H5F_LIBVER_V18,
                               creating ? H5F_LIBVER_V18 : H5F_LIBVER_LATEST));
    file_ = own(creating ? H5Fcreate(path.c_str(), H5F_ACC_TRUNC,
                                     *without_timestamps(H5P_FILE_CREATE), *access)
                         : H5Fopen(path.c_str(), H5F_ACC_RDWR, *access));
}

// Each part of a path comes through here, from the root down, before anything is written to it.
bool Writer::exists(const std::string& path) const {
    if (check(H5Lexists(*file_, path.c_str(), H5P_DEFAULT)) == 0) return false;
    H5L_info_t link{};
    check(H5Lget_info(*file_, path.c_str(), &link, H5P_DEFAULT));
    if (link.type != H5L_TYPE_HARD)
        throw Error("{} is a link, which is never written through", path);
    return true;
}

void Writer::make_group(const std::string& path) {
    if (path.size() <= 1) return;
    make_group(parent_of(path));
    if (exists(path)) return;
    const Handle creation = without_timestamps(H5P_GROUP_CREATE);
    check(H5Pset_link_creation_order(*creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    own(H5Gcreate2(*file_, path.c_str(), H5P_DEFAULT, *creation, H5P_DEFAULT));
}

void Writer::write_rows(const std::string& path, Index rows, Index first, const Array& block) {
    const LibraryLock lock;
    const Handle type = memory_type(block.type());
    if (first == 0) make_group(parent_of(path));
    if (first == 0 && !exists(path)) {
        Shape shape = block.shape();
        shape.at(0) = rows;
        const Handle link = own(H5Pcreate(H5P_LINK_CREATE));
        check(H5Pset_char_encoding(*link, H5T_CSET_UTF8));
        own(H5Dcreate2(*file_, path.c_str(), *type, *space_of(shape), *link,
                       *without_timestamps(H5P_DATASET_CREATE), H5P_DEFAULT));
    }
    const Handle dataset = own(H5Dopen2(*file_, path.c_str(), H5P_DEFAULT));
    write_from(block, [&](const void* elements) {
        check(H5Dwrite(*dataset, *type, *space_of(block.shape()),
                       *select_rows(dataset, first, block.rows()), H5P_DEFAULT, elements));
    });
    check(H5Dflush(*dataset));  // a failure on closing would go unseen
}

Handle Writer::new_attribute(const std::string& path, const std::string& name, const Handle& type,
                             const Shape& shape) {
    make_group(path);
    const Handle owner = own(H5Oopen(*file_, path.c_str(), H5P_DEFAULT));
    if (check(H5Aexists(*owner, name.c_str())) > 0) check(H5Adelete(*owner, name.c_str()));
    return own(H5Acreate2(*owner, name.c_str(), *type, *space_of(shape), H5P_DEFAULT, H5P_DEFAULT));
}

void Writer::set_attribute(const std::string& path, const std::string& name, const Array& value) {
    const LibraryLock lock;
    const Handle type = memory_type(value.type());
    const Handle attribute = new_attribute(path, name, type, value.shape());
    write_from(value, [&](const void* elements) { check(H5Awrite(*attribute, *type, elements)); });
}

void Writer::set_flag(const std::string& path, const std::string& name, bool value) {
    const LibraryLock lock;
    const std::int8_t no = 0;
    const std::int8_t yes = 1;
    const Handle type = own(H5Tenum_create(H5T_NATIVE_INT8));
    check(H5Tenum_insert(*type, "FALSE", &no));
    check(H5Tenum_insert(*type, "TRUE", &yes));
    check(H5Awrite(*new_attribute(path, name, type, {}), *type, value ? &yes : &no));
}

void Writer::close() {
    const LibraryLock lock;
    check(H5Fflush(*file_, H5F_SCOPE_LOCAL));
    check(H5Fclose(*file_));
    file_.reset();  // HDF5 never reuses an identifier, so releasing it again does nothing
}

}  // namespace latent::store::hdf5
