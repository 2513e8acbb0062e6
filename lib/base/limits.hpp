#pragma once

#include <filesystem>
#include <optional>

namespace latent {

/// The smallest of the affinity mask, the cgroup quota, SLURM_CPUS_PER_TASK and OMP_NUM_THREADS.
int available_threads();

/// The tightest CPU quota, rounded up, on the cgroups that `membership` lists and their parents.
std::optional<int> cgroup_cpu_quota(const std::filesystem::path& membership,
                                    const std::filesystem::path& mount);

/// The machine's memory in bytes.
double physical_memory();

}  // namespace latent
