#include "preprocess/row_hashes.hpp"

#include <xxhash.h>

#include <cmath>
#include <unordered_map>

#include "math/record.hpp"
#include "table/fingerprints.hpp"

namespace latent {

std::uint64_t row_hash(std::span<float> values) {
    for (float& value : values) value += 0.F;  // −0 becomes 0
    return XXH64(values.data(), values.size_bytes(), 0);
}

std::vector<std::uint64_t> row_hashes(const RowSource& source) {
    return hash_rows(source, row_hash);
}

std::string checksum(const RowSource& source) {
    std::vector<std::uint64_t> hashes;
    for_each_own_block(source, [&](Index /*first*/, const Array& block) {
        hashes.push_back(XXH3_64bits(block.bytes().data(), block.bytes().size()));
    });
    return Record{{{"type", name_of(source.type())}},
                  {{"blocks", Array::of(ranks::all_gather(std::move(hashes)))}}}
        .checksum();
}

Copies find_copies(const RowSource& source, Index limit) {
    std::unordered_map<std::uint64_t, Index> seen;
    Copies copies;
    std::vector<double> row(source.columns());
    constexpr Index step = 256;  // small, as the first rows are often enough
    for (Index first = 0; first < source.rows(); first += step) {
        const Array block = source.block(first, std::min(step, source.rows() - first));
        for (Index i = 0; i < block.rows(); ++i) {
            block.read(i, MatrixView<double>{row.data(), 1, source.columns()});
            for (double& value : row) value = std::isnan(value) ? HUGE_VAL : value + 0.0;  // −0 too
            const auto [entry, is_new] = seen.try_emplace(
                XXH3_64bits(row.data(), std::span(row).size_bytes()), std::ssize(seen));
            if (is_new) copies.distinct.push_back(first + i);
            copies.originals.push_back(entry->second);
            if (is_new && std::ssize(seen) == limit) return copies;
        }
    }
    return copies;
}

}  // namespace latent
