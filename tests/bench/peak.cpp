// Prints the GFLOP/s of multiplications and additions that never leave the registers.
// Usage: peak float32|bfloat16 THREADS
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif
using Vector [[gnu::vector_size(4 * lanes)]] = float;

constexpr int chains = lanes == 8 ? 12 : 24;  // enough to hide the latency
constexpr int rounds = 10'000'000;
volatile float opaque = 0;

template <bool Bfloat16>
void work() {
    const Vector factor = Vector{} + opaque;
    std::array<Vector, chains> sums;

#pragma GCC unroll 24
    for (Vector& sum : sums) sum = Vector{} + opaque;
    for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 24
        for (Vector& sum : sums) {
#ifdef __AVX512BF16__
            if (Bfloat16) asm("vdpbf16ps %1, %1, %0" : "+v"(sum) : "v"(factor));
#endif
            if (!Bfloat16) sum = sum * factor + factor;
        }
    }
    Vector total{};
#pragma GCC unroll 24
    for (const Vector& sum : sums) total += sum;
    for (int lane = 0; lane < lanes; ++lane) opaque = total[lane];
}

}  // namespace

int main(int /*count*/, char** arguments) {
    const bool bfloat16 = std::string(arguments[1]) == "bfloat16";
    const int threads = std::stoi(arguments[2]);
    double least = 1e9;
    for (int trial = 0; trial < 10; ++trial) {
        const auto start = std::chrono::steady_clock::now();
        std::vector<std::jthread> team(threads);
        for (auto& thread : team) thread = std::jthread(bfloat16 ? work<true> : work<false>);
        team.clear();
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        least = std::min(least, taken.count());
    }
    std::printf("%.1f\n", (bfloat16 ? 4e-9 : 2e-9) * lanes * chains * rounds * threads / least);
}
