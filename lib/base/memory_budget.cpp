#include "base/memory_budget.hpp"

#include <atomic>

namespace latent {
namespace {

double budget = 1e18;
std::atomic<Index> reserved = 0;

}  // namespace

void set_memory_budget(double bytes) {
    budget = bytes;
}

double memory_budget() {
    return budget;
}

std::shared_ptr<const void> reserve_memory(Index bytes) {
    const bool fits = static_cast<double>(reserved += bytes) <= budget / 2;
    const std::shared_ptr<const void> reservation(
        &reserved, [bytes](const void* /*total*/) { reserved -= bytes; });
    return fits ? reservation : nullptr;
}

}  // namespace latent
