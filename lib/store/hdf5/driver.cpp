#include "store/hdf5/api.hpp"

namespace latent::store::hdf5 {
namespace {

H5FD_class_t sec2;

/// A duplicate descriptor of each file that is being read, with its initial size and time.
std::map<const H5FD_t*, File> files_read;

/// With this feature HDF5 resolves links, which fails for a file without a name.
herr_t query_features(const H5FD_t* file, unsigned long* features) {
    const herr_t status = sec2.query(file, features);
    *features &= ~static_cast<unsigned long>(H5FD_FEAT_POSIX_COMPAT_HANDLE);
    return status;
}

herr_t read_unchanged(H5FD_t* file, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size,
                      void* buffer) {
    void* descriptor = nullptr;
    if (sec2.read(file, type, transfer, address, size, buffer) < 0 ||
        sec2.get_handle(file, H5P_DEFAULT, &descriptor) < 0)
        return -1;
    try {
        files_read.try_emplace(file, *static_cast<int*>(descriptor))
            .first->second.require_unchanged();
        return 0;
    } catch (const std::exception& error) {
        // In the form in which sec2 gives the system's reasons.
        H5Epush2(H5E_DEFAULT, __FILE__, "read", __LINE__, H5E_ERR_CLS, H5E_IO, H5E_READERROR,
                 "error message = '%s'", error.what());
        return -1;
    }
}

herr_t close_file(H5FD_t* file) {
    files_read.erase(file);
    return sec2.close(file);
}

hid_t register_driver() {
    // HDF5 exposes the functions of a driver only through an open file.
    const Handle access = own(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_fapl_sec2(*access));
    H5FD_t* any = H5FDopen("/dev/null", H5F_ACC_RDONLY, *access, HADDR_UNDEF);
    if (!any) fail();
    sec2 = *any->cls;
    check(H5FDclose(any));

    H5FD_class_t driver = sec2;
    driver.query = query_features;
    driver.read = read_unchanged;
    driver.close = close_file;
    return check(H5FDregister(&driver));
}

}  // namespace

Handle file_access() {
    static const hid_t driver = register_driver();
    Handle properties = own(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_driver(*properties, driver, nullptr));
    // Files are never changed in place, and locks fail on many shared file systems.
    check(H5Pset_file_locking(*properties, false, true));
    return properties;
}

}  // namespace latent::store::hdf5
