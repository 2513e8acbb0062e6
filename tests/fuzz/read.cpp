/// Any bytes are either read to the last row or refused by an Error.

#include "formats/read/read.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/memory_budget.hpp"
#include "store/hdf5/hdf5.hpp"

namespace {

using namespace latent;

/// HDF5, zip, MATLAB files and images are parsed by other libraries.
bool is_left_to_a_library(const store::File& file) {
    const std::string start = file.peek(0, 8);
    return store::hdf5::is_hdf5(file) ||
           std::ranges::any_of(Strings{"PK", "MATLAB", "\x89PNG", "\xff\xd8"},
                               [&](const std::string& mark) { return start.starts_with(mark); });
}

/// A few bytes can rightly declare a huge sparse matrix, which would only take long.
void read_all(const Rows& values) {
    if (!values || element_count(values->shape()) > 1 << 22) return;
    for_each_block(*values, [](Index /*first*/, const Array& /*block*/) {});
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    static const auto path = fmt::format("/proc/self/fd/{}", memfd_create("input", 0));
    const store::File file(path, O_RDWR | O_TRUNC);
    file.write({bytes, size});
    if (is_left_to_a_library(file)) return 0;

    set_memory_budget(256e6);
    try {
        Progress silent;
        const auto document = formats::read(path, {.transpose = size % 4 == 0}, silent);
        if (document.data) read_all(document.data->values);
        for (const auto& entry : document.rows) read_all(entry.values);
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
