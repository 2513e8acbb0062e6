#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace latent {

/// The smallest of the affinity mask, the cgroup quota, SLURM_CPUS_PER_TASK and OMP_NUM_THREADS.
int available_threads();

/// The tightest CPU quota, rounded up, on the cgroups that `membership` lists and their parents.
std::optional<int> cgroup_cpu_quota(const std::filesystem::path& membership,
                                    const std::filesystem::path& mount);

/// The same for memory, in bytes.
std::optional<double> cgroup_memory_limit(const std::filesystem::path& membership,
                                          const std::filesystem::path& mount);

/// The smallest of the free memory, the cgroup limit, what Slurm has granted and half of
/// `ulimit -v`, as libraries and stacks use much of that.
double available_memory();

/// The processors that this process may run on, ascending.
std::vector<int> allowed_processors();

/// Lifts the soft limit on open files. The usual 1024 is only for programs that call select().
void allow_all_descriptors();

/// The machine's memory in bytes.
double physical_memory();

}  // namespace latent
