#include "math/random.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace latent {
namespace {

/// Philox 4x64 with ten rounds, of Salmon, Moraes, Dror and Shaw (2011).
std::array<std::uint64_t, 4> philox(std::array<std::uint64_t, 4> words,
                                    std::array<std::uint64_t, 2> key) {
    for (int round = 0; round < 10; ++round) {
        const __uint128_t left = __uint128_t{words[0]} * 0xD2E7470EE14C6C93;
        const __uint128_t right = __uint128_t{words[2]} * 0xCA5A826395121157;
        words = {static_cast<std::uint64_t>(right >> 64) ^ words[1] ^ key[0],
                 static_cast<std::uint64_t>(right),
                 static_cast<std::uint64_t>(left >> 64) ^ words[3] ^ key[1],
                 static_cast<std::uint64_t>(left)};
        key = {key[0] + 0x9E3779B97F4A7C15, key[1] + 0xBB67AE8584CAA73B};
    }
    return words;
}

}  // namespace

Random::Random(Index seed, std::string_view purpose, Index step, Index row)
    : key_{static_cast<std::uint64_t>(seed), XXH64(purpose.data(), purpose.size(), 0)},
      counter_{0, static_cast<std::uint64_t>(step), static_cast<std::uint64_t>(row), 0} {}

Random::result_type Random::operator()() {
    if (used_ == block_.size()) {
        block_ = philox(counter_, key_);
        ++counter_[0];
        used_ = 0;
    }
    return block_[used_++];
}

double Random::uniform() {
    return (static_cast<double>((*this)() >> 12) + 0.5) * 0x1p-52;
}

Index Random::below(Index count) {
    return static_cast<Index>((*this)() % static_cast<std::uint64_t>(count));
}

double Random::normal() {  // Box and Muller's transform
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
}

void Random::fill_normal(std::span<float> values) {
    for (std::size_t i = 0; i < values.size(); i += 2) {
        const float radius = std::sqrt(-2 * std::log(static_cast<float>(uniform())));
        const auto angle = static_cast<float>(2 * std::numbers::pi * uniform());
        const std::array pair{radius * std::cos(angle), radius * std::sin(angle)};
        std::copy_n(pair.begin(), std::min<std::size_t>(2, values.size() - i), &values[i]);
    }
}

Index Random::weighted(std::span<const double> weights) {
    double rest = uniform() * std::accumulate(weights.begin(), weights.end(), 0.0);
    Index chosen = 0;
    for (Index i = 0; i < std::ssize(weights) && rest > 0; ++i) {
        if (weights[i] > 0) chosen = i;
        rest -= weights[i];
    }
    return chosen;
}

void Random::shuffle(std::span<Index> values) {
    for (Index i = std::ssize(values) - 1; i > 0; --i) std::swap(values[i], values[below(i + 1)]);
}

std::vector<Index> Random::subset(Index population, Index count) {
    std::vector<Index> chosen;
    const auto mask = subset_mask(population, count);
    for (Index i = 0; i < population; ++i) {
        if (mask[i]) chosen.push_back(i);
    }
    return chosen;
}

std::vector<bool> Random::subset_mask(Index population, Index count) {
    std::vector<bool> mask(population);  // Floyd's algorithm
    for (Index last = std::max<Index>(0, population - count); last < population; ++last) {
        const Index drawn = below(last + 1);
        mask[mask[drawn] ? last : drawn] = true;
    }
    return mask;
}

std::vector<Index> Random::stratified(Index population, Index count) {
    std::vector<Index> chosen(std::min(count, population));
    for (Index i = 0, size = std::ssize(chosen); i < size; ++i) {
        const Index start = i * population / size;
        chosen[i] = start + below((i + 1) * population / size - start);
    }
    return chosen;
}

}  // namespace latent
