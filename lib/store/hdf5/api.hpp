#pragma once

#include <hdf5.h>

#include <mutex>

#include "store/hdf5/hdf5.hpp"

/// What the HDF5 reader and writer share. The functions need a LibraryLock.
namespace latent::store::hdf5 {

/// Held during every use of HDF5, which is often built without locks of its own.
class LibraryLock {
public:
    LibraryLock();

private:
    std::scoped_lock<std::recursive_mutex> lock_;
};

/// Throws the deepest cause on HDF5's error stack.
[[noreturn]] void fail();

template <class Status>
Status check(Status status) {
    if (status < 0) fail();
    return status;
}

/// Takes ownership of what an HDF5 call returned.
Handle own(hid_t identifier);

/// Registers a filter that reads the LZF compression of h5py.
herr_t register_lzf();

/// Whether a short LZF chunk is an error in the next reads under this lock. It is not if another
/// filter compressed the chunk first.
void expect_whole_lzf_chunks(bool whole);

/// The properties with which all files are opened. The driver is HDF5's "sec2" with two changes: it
/// opens a file that has no name, by File::path(), and a read fails once the file has changed.
Handle file_access();

/// The type in memory of an array's elements. Text is UTF-8 of variable length.
Handle memory_type(Type type);

Shape shape_of(const Handle& space);
Handle space_of(const Shape& shape);

/// The dataset's space, with `count` rows from `first` on selected.
Handle select_rows(const Handle& dataset, Index first, Index count);

}  // namespace latent::store::hdf5
