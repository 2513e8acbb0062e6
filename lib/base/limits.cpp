#include "base/limits.hpp"

#include <sched.h>
#include <sys/resource.h>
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
double cpu_quota_of(const std::filesystem::path& group) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {  // version 2; else version 1
        std::ifstream(group / "cpu.cfs_quota_us") >> quota;
        std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? quota / period : 0;
}

double memory_limit_of(const std::filesystem::path& group) {
    double limit = 0;
    if (!(std::ifstream(group / "memory.max") >> limit))
        std::ifstream(group / "memory.limit_in_bytes") >> limit;
    return limit;
}

std::optional<double> tightest_limit(const std::filesystem::path& membership,
                                     const std::filesystem::path& mount,
                                     std::string_view controller,
                                     double (*limit_of)(const std::filesystem::path&)) {
    std::optional<double> tightest;
    std::ifstream lines(membership);
    for (std::string line; std::getline(lines, line);) {
        const auto fields = split(line, ':');  // number:controllers:path
        if (fields.size() < 3) continue;
        if (!fields[1].empty() && !position(split(fields[1], ','), controller)) continue;
        auto group = std::filesystem::path(fields[2]).relative_path();
        for (;; group = group.parent_path()) {
            const double limit = limit_of(mount / fields[1] / group);
            if (limit > 0) tightest = std::min(limit, tightest.value_or(limit));
            if (group.empty()) break;
        }
    }
    return tightest;
}

/// The first of the numbers in an environment variable, or 0.
Index environment_number(const char* variable) {
    const char* text = std::getenv(variable);
    return text ? parse_integer(split(text, ',').front()).value_or(0) : 0;
}

double free_memory() {
    std::ifstream words("/proc/meminfo");
    double kilobytes = 0;
    for (std::string word; words >> word;) {
        if (word == "MemAvailable:" && words >> kilobytes) return 1024 * kilobytes;
    }
    return physical_memory();
}

}  // namespace

std::optional<int> cgroup_cpu_quota(const std::filesystem::path& membership,
                                    const std::filesystem::path& mount) {
    const auto quota = tightest_limit(membership, mount, "cpu", cpu_quota_of);
    return quota ? std::optional(static_cast<int>(std::ceil(*quota))) : std::nullopt;
}

std::optional<double> cgroup_memory_limit(const std::filesystem::path& membership,
                                          const std::filesystem::path& mount) {
    return tightest_limit(membership, mount, "memory", memory_limit_of);
}

std::vector<int> allowed_processors() {
    cpu_set_t mask;
    const bool known = sched_getaffinity(0, sizeof mask, &mask) == 0;
    const int most = known ? CPU_SETSIZE : static_cast<int>(std::thread::hardware_concurrency());
    std::vector<int> allowed;
    for (int processor = 0; processor < std::max(most, 1); ++processor) {
        if (!known || CPU_ISSET(processor, &mask)) allowed.push_back(processor);
    }
    return allowed;
}

int available_threads() {
    Index count = std::ssize(allowed_processors());
    for (const Index limit :
         {Index{cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(0)},
          environment_number("SLURM_CPUS_PER_TASK"), environment_number("OMP_NUM_THREADS")}) {
        if (limit > 0) count = std::min(count, limit);
    }
    return static_cast<int>(count);
}

double available_memory() {
    rlimit address_space{};
    getrlimit(RLIMIT_AS, &address_space);
    const Index granted = std::max(
        environment_number("SLURM_MEM_PER_NODE"),
        environment_number("SLURM_MEM_PER_CPU") * environment_number("SLURM_CPUS_ON_NODE"));
    double bytes = free_memory();
    for (const double limit :
         {cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup").value_or(0),
          0x1p20 * static_cast<double>(granted), static_cast<double>(address_space.rlim_cur) / 2}) {
        if (limit > 0) bytes = std::min(bytes, limit);
    }
    return bytes;
}

void allow_all_descriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

double physical_memory() {
    return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(getpagesize());
}

}  // namespace latent
