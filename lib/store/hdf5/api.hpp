#pragma once

#include <hdf5.h>

#include <mutex>

#include "store/hdf5/hdf5.hpp"

/// What the HDF5 reader and writer share.
namespace latent::store::hdf5 {

/// Held during every use of HDF5, which is often built without locks of its own.
class Turn {
public:
    Turn();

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

/// Teaches HDF5 to read the LZF compression of h5py.
herr_t register_lzf();

/// Tells LZF whether, in the reads that follow in this Turn, a chunk that comes out short is
/// damaged. It is not if another filter shrank it first.
void expect_whole_lzf_chunks(bool whole);

/// The properties with which all files are opened.
Handle file_access();

/// The type in memory of an array's elements. Text is UTF-8 of variable length.
Handle memory_type(Type type);

Shape shape_of(const Handle& space);
Handle space_of(const Shape& shape);

/// The dataset's space, with `count` rows from `first` on selected.
Handle select_rows(const Handle& dataset, Index first, Index count);

}  // namespace latent::store::hdf5
