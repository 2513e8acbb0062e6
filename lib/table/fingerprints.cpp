#include "table/fingerprints.hpp"

#include <xxhash.h>

#include <cmath>
#include <numeric>

#include "math/random.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

/// Calls `take` with each row's number and hash, on any thread.
void hash_rows(const Array& block, Callback<void(Index, std::uint64_t)> take) {
    parallel_ranges(block.rows(), 16, [&](Index first, Index count) {
        Matrix<float> rows(std::min<Index>(count, 16), block.columns());
        for (Index done = 0; done < count; done += rows.rows()) {
            const auto some = rows.view().row_range(0, std::min(rows.rows(), count - done));
            block.read(first + done, some);
            for (Index i = 0; i < some.rows; ++i) {
                const auto row = some.row(i);
                // Equal values must have equal bits: any NaN, and −0.
                for (float& value : row) value = std::isnan(value) ? HUGE_VALF : value + 0.F;
                take(first + done + i, XXH3_64bits(row.data(), row.size_bytes()));
            }
        }
    });
}

}  // namespace

Fingerprinter::Fingerprinter(const RowSource& table) {
    for_each_own_block(table, [&](Index /*first*/, const Array& block) {
        std::vector<std::uint64_t> hashes(block.rows());
        hash_rows(block, [&](Index i, std::uint64_t hash) { hashes[i] = hash; });
        key_ = std::accumulate(hashes.begin(), hashes.end(), key_);
    });
    const auto parts = ranks::all_gather(std::vector{key_});
    key_ = std::reduce(parts.begin(), parts.end());
}

Array Fingerprinter::operator()(const Array& block) const {
    Array prints(Type::uint16, {block.rows(), 1});
    const auto out = prints.as<std::uint16_t>();
    hash_rows(block, [&](Index i, std::uint64_t hash) {
        Random keyed(static_cast<Index>(key_), "fingerprint", static_cast<Index>(hash));
        out[i] = static_cast<std::uint16_t>(keyed());
    });
    return prints;
}

Rows fingerprints_of(const Rows& table) {
    const auto print = [fingerprinter = Fingerprinter(*table)](
                           const Array& block, Index /*first*/) { return fingerprinter(block); };
    return in_memory(transformed(table, Type::uint16, 1, print));
}

}  // namespace latent
