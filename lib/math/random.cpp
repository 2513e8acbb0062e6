#include "math/random.hpp"

#include <Random123/philox.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace latent {

Random::Random(Index seed, std::string_view purpose, Index step, Index row)
    : key_{static_cast<std::uint64_t>(seed), XXH64(purpose.data(), purpose.size(), 0)},
      counter_{0, static_cast<std::uint64_t>(step), static_cast<std::uint64_t>(row), 0} {}

std::uint64_t Random::bits() {
    if (used_ == block_.size()) {
        const auto block = r123::Philox4x64()(
            {{counter_[0]++, counter_[1], counter_[2], counter_[3]}}, {{key_[0], key_[1]}});
        std::copy(block.begin(), block.end(), block_.begin());
        used_ = 0;
    }
    return block_[used_++];
}

double Random::uniform() {
    return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52;
}

Index Random::below(Index count) {
    return static_cast<Index>(bits() % static_cast<std::uint64_t>(count));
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
    const auto marked = marks(population, count);
    for (Index i = 0; i < population; ++i) {
        if (marked[i]) chosen.push_back(i);
    }
    return chosen;
}

std::vector<bool> Random::marks(Index population, Index count) {
    std::vector<bool> marked(population);  // Floyd's algorithm
    for (Index last = std::max<Index>(0, population - count); last < population; ++last) {
        const Index drawn = below(last + 1);
        marked[marked[drawn] ? last : drawn] = true;
    }
    return marked;
}

std::vector<Index> Random::spread(Index population, Index count) {
    std::vector<Index> chosen(std::min(count, population));
    for (Index i = 0, size = std::ssize(chosen); i < size; ++i) {
        const Index start = i * population / size;
        chosen[i] = start + below((i + 1) * population / size - start);
    }
    return chosen;
}

}  // namespace latent
