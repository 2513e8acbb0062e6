#include "base/limits.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "base/text.hpp"

namespace latent {
namespace {

/// The quota of one cgroup in CPUs, or 0 if it has none.
double quota_of(const std::filesystem::path& group) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {  // version 2; else version 1
        std::ifstream(group / "cpu.cfs_quota_us") >> quota;
        std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? quota / period : 0;
}

}  // namespace

std::optional<int> cgroup_cpu_quota(const std::filesystem::path& membership,
                                    const std::filesystem::path& mount) {
    std::optional<int> tightest;
    std::ifstream lines(membership);
    for (std::string line; std::getline(lines, line);) {
        const auto fields = split(line, ':');  // number:controllers:path
        if (fields.size() < 3) continue;
        if (!fields[1].empty() && !position(split(fields[1], ','), "cpu")) continue;
        auto group = std::filesystem::path(fields[2]).relative_path();
        for (;; group = group.parent_path()) {
            const auto cpus = static_cast<int>(std::ceil(quota_of(mount / fields[1] / group)));
            if (cpus > 0) tightest = std::min(cpus, tightest.value_or(cpus));
            if (group.empty()) break;
        }
    }
    return tightest;
}

int available_threads() {
    cpu_set_t mask;
    Index count = sched_getaffinity(0, sizeof mask, &mask) == 0
                      ? CPU_COUNT(&mask)
                      : std::max<Index>(1, std::thread::hardware_concurrency());
    if (const auto quota = cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup")) {
        count = std::min<Index>(count, *quota);
    }
    for (const char* variable : {"SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS"}) {
        const char* text = std::getenv(variable);
        const Index limit = text ? parse_integer(split(text, ',').front()).value_or(0) : 0;
        if (limit > 0) count = std::min(count, limit);
    }
    return static_cast<int>(count);
}

double physical_memory() {
    return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(getpagesize());
}

}  // namespace latent
