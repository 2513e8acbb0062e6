#include "math/buffer.hpp"

#include <sys/mman.h>

#include <new>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace latent {

void* allocate_aligned(std::size_t bytes) {
    constexpr std::size_t cache_line = 64;
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    static const double memory = physical_memory();
    if (static_cast<double>(bytes) > memory) {
        throw Error("this needs {:.1f} GB of memory in one piece, and the machine has {:.1f} GB",
                    static_cast<double>(bytes) / 1e9, memory / 1e9);
    }
    const bool large = bytes >= huge_page;
    void* result = nullptr;
    if (posix_memalign(&result, large ? huge_page : cache_line, bytes) != 0) throw std::bad_alloc();
    if (large) madvise(result, bytes, MADV_HUGEPAGE);
    return result;
}

}  // namespace latent
