#include <lzf.h>

#include <cerrno>
#include <limits>

#include "store/hdf5/api.hpp"

namespace latent::store::hdf5 {
namespace {

bool whole_lzf_chunks = true;

/// Replaces the chunk in `buffer`, and gives its new size, or 0 on failure.
std::size_t inflate_lzf(unsigned flags, std::size_t count, const unsigned* parameters,
                        std::size_t bytes, std::size_t* capacity, void** buffer) {
    constexpr std::size_t max_ratio = 88;  // three bytes stand for 264 at most
    const auto most =
        std::min<std::size_t>(max_ratio * bytes, std::numeric_limits<unsigned>::max());
    if ((flags & H5Z_FLAG_REVERSE) == 0 || bytes == 0 || bytes > most) return 0;
    // The third parameter is the size of a chunk, but it is too small for variable-length text.
    std::size_t size = std::clamp<std::size_t>(count > 2 ? parameters[2] : 0, bytes, most);
    while (void* chunk = H5allocate_memory(size, true)) {
        const unsigned produced = lzf_decompress(*buffer, static_cast<unsigned>(bytes), chunk,
                                                 static_cast<unsigned>(size));
        const bool too_small = produced == 0 && errno == E2BIG && size < most;
        if (produced > 0) {
            std::swap(*buffer, chunk);
            *capacity = size;
        }
        H5free_memory(chunk);
        if (!too_small)
            return whole_lzf_chunks && count > 2 && produced < parameters[2] ? 0 : produced;
        size = std::min(2 * size, most);
    }
    return 0;
}

}  // namespace

herr_t register_lzf() {
    constexpr H5Z_filter_t lzf = 32000;  // its number in the HDF Group's register
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf, 0, 1, "lzf", nullptr, nullptr, inflate_lzf};
    return H5Zregister(&filter);
}

void expect_whole_lzf_chunks(bool whole) {
    whole_lzf_chunks = whole;
}

}  // namespace latent::store::hdf5
