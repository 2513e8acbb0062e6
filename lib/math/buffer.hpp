#pragma once

#include <cstddef>
#include <cstdlib>
#include <vector>

namespace latent {

/// Memory that starts on a cache line, and on huge pages when large. A size beyond the machine's
/// memory is an Error, raised at once. Release it with std::free.
void* allocate_aligned(std::size_t bytes);

template <class T>
struct AlignedAllocator {
    using value_type = T;

    AlignedAllocator() = default;
    template <class U>
    AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}

    T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t /*count*/) { std::free(memory); }
    bool operator==(const AlignedAllocator&) const = default;
};

template <class T>
using Buffer = std::vector<T, AlignedAllocator<T>>;

}  // namespace latent
