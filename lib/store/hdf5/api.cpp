#include "store/hdf5/api.hpp"

#include <array>

namespace latent::store::hdf5 {
namespace {

std::string user_message(const std::string& cause) {
    constexpr std::string_view system_reason = "error message = '";
    if (auto at = cause.find(system_reason); at != std::string::npos) {
        at += system_reason.size();
        return cause.substr(at, cause.find('\'', at) - at);
    }
    if (cause.starts_with("truncated file")) return "the file is truncated";
    if (cause.starts_with("bad version number for") ||
        cause.starts_with("bad superblock version")) {
        return fmt::format(
            "the file is too new for HDF5 {}, which this build uses ({}); save it again without "
            "libver=\"latest\", or build with a newer HDF5",
            library_version(), cause);
    }
    return fmt::format("the HDF5 file is damaged or cannot be used ({})", cause);
}

std::recursive_mutex library_mutex;

}  // namespace

LibraryLock::LibraryLock() : lock_(library_mutex) {
    // HDF5's own clean-up at exit crashes after a failed write.
    [[maybe_unused]] static const auto once = H5dont_atexit();
    [[maybe_unused]] static const auto registered = register_lzf();
    [[maybe_unused]] thread_local const auto silenced = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void fail() {
    std::string cause;
    const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* out) {
        if (depth == 0 && error->desc) *static_cast<std::string*>(out) = error->desc;
        return herr_t{0};
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
    throw Error("{}", user_message(cause));
}

Handle own(hid_t identifier) {
    return {new hid_t(check(identifier)), [](const hid_t* owned) {
                const LibraryLock lock;
                H5Idec_ref(*owned);
                delete owned;
            }};
}

Handle memory_type(Type type) {
    const std::array types{H5T_NATIVE_UINT8,  H5T_NATIVE_INT8,   H5T_NATIVE_UINT16,
                           H5T_NATIVE_INT16,  H5T_NATIVE_UINT32, H5T_NATIVE_INT32,
                           H5T_NATIVE_UINT64, H5T_NATIVE_INT64,  H5T_NATIVE_FLOAT,
                           H5T_NATIVE_DOUBLE, H5T_C_S1};
    Handle result = own(H5Tcopy(types.at(static_cast<std::size_t>(type))));
    if (type == Type::text) {
        check(H5Tset_size(*result, H5T_VARIABLE));
        check(H5Tset_cset(*result, H5T_CSET_UTF8));
    }
    return result;
}

Shape shape_of(const Handle& space) {
    if (H5Sget_simple_extent_type(*space) == H5S_NULL) return {0};
    std::vector<hsize_t> extents(check(H5Sget_simple_extent_ndims(*space)));
    check(H5Sget_simple_extent_dims(*space, extents.data(), nullptr));
    return {extents.begin(), extents.end()};
}

Handle space_of(const Shape& shape) {
    const std::vector<hsize_t> extents(shape.begin(), shape.end());
    return own(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
}

Handle select_rows(const Handle& dataset, Index first, Index count) {
    Handle space = own(H5Dget_space(*dataset));
    const Shape shape = shape_of(space);
    if (shape.empty()) return space;
    std::vector<hsize_t> start(shape.size());
    std::vector<hsize_t> extents(shape.begin(), shape.end());
    start[0] = first;
    extents[0] = count;
    check(H5Sselect_hyperslab(*space, H5S_SELECT_SET, start.data(), nullptr, extents.data(),
                              nullptr));
    return space;
}

bool is_hdf5(const File& file) {
    // A user block, such as MATLAB writes, moves the signature to 512, 1024, ...
    for (Index offset = 0; offset < file.size(); offset = std::max<Index>(512, 2 * offset)) {
        if (file.peek(offset, 8) == "\x89HDF\r\n\x1a\n") return true;
    }
    return false;
}

std::string library_version() {
    return fmt::format("{}.{}.{}", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
}

}  // namespace latent::store::hdf5
