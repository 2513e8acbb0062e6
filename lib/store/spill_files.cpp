#include "store/spill_files.hpp"

#include <unistd.h>

#include "store/hdf5/sparse.hpp"
#include "store/io/raw_rows.hpp"

namespace latent::store {
namespace {

constexpr Index many_descriptors = 64;
/// About what HDF5 takes for each open file.
constexpr Index small_bytes = 1 << 20;

bool should_copy(const Rows& rows) {
    using Listing = std::filesystem::directory_iterator;
    const Index in_use = std::distance(Listing("/proc/self/fd"), Listing());
    const bool small = !rows || rows->rows() * rows->row_bytes() < small_bytes;
    return in_use > sysconf(_SC_OPEN_MAX) / 2 || (small && in_use > many_descriptors);
}

void append(const File& file, const Array& values) {
    within_scratch([&] { file.write(values.bytes()); });
}

}  // namespace

void SpillFiles::spill_if_needed(Document& document) {
    if (!should_copy(document.data ? document.data->values : document.embedding)) return;
    if (document.data) document.data->values = copy(document.data->values);
    for (Rows* rows : {&document.embedding, &document.embedding_logvar, &document.probabilities,
                       &document.fingerprints.values})
        *rows = copy(*rows);
    document.rows.transform([&](const Rows& values) { return copy(values); });
}

void SpillFiles::spill_if_needed(Rows& rows) {
    if (should_copy(rows)) rows = copy(rows);
}

Rows SpillFiles::copy(const Rows& rows) {
    if (!rows) return rows;
    if (rows->type() == Type::text) return in_memory(rows);
    if (rows->is_sparse()) return copy_sparse(*rows);
    const auto& data = file("data");
    const Index start = data->size();
    for_each_block(*rows, [&](Index /*first*/, const Array& block) { append(*data, block); });
    return raw_rows_within(data, start, rows->type(), rows->shape());
}

Rows SpillFiles::copy_sparse(const RowSource& rows) {
    std::map<std::string, Rows> arrays;
    sparsify(rows, [&](const std::string& array, Index size, Index /*first*/, const Array& piece) {
        if (!arrays.contains(array))
            arrays[array] = raw_rows_within(file(array), file(array)->size(), piece.type(), {size});
        append(*file(array), piece);
    });
    return sparse_rows({arrays.at("data"), arrays.at("indices"), arrays.at("indptr")},
                       {rows.rows(), rows.columns()}, "a temporary copy");
}

const std::shared_ptr<const File>& SpillFiles::file(const std::string& array) {
    auto& found = files_[array];
    if (!found) found = scratch_file();
    return found;
}

}  // namespace latent::store
