#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/index.hpp"

namespace latent {

/// A counter-based stream of random numbers (Philox). It depends only on its four arguments: not on
/// threads, on other streams, or on whether the run was resumed.
class Random {
public:
    Random(Index seed, std::string_view purpose, Index step = 0, Index row = 0);

    /// Uniform in (0, 1).
    double uniform();
    /// Uniform among 0, ..., count − 1.
    Index below(Index count);
    double normal();
    void fill_normal(std::span<float> values);
    /// A position drawn in proportion to `weights`.
    Index weighted(std::span<const double> weights);
    void shuffle(std::span<Index> values);
    /// A sample of [0, population) without replacement, ascending; all of it if `count` is larger.
    std::vector<Index> subset(Index population, Index count);
    /// The same, as a boolean mask.
    std::vector<bool> subset_mask(Index population, Index count);
    /// A stratified sample: one index from each of `count` equal ranges, or all if there are fewer.
    std::vector<Index> stratified(Index population, Index count);

    // With these, the standard library's distributions can draw from it.
    using result_type = std::uint64_t;
    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return ~result_type{0}; }
    result_type operator()();

private:
    std::array<std::uint64_t, 2> key_;
    std::array<std::uint64_t, 4> counter_;
    std::array<std::uint64_t, 4> block_{};
    std::size_t used_ = 4;
};

}  // namespace latent
