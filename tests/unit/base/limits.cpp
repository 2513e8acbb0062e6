#include "base/limits.hpp"

#include <fstream>

#include "support.hpp"

namespace latent::test {

TEST_CASE("the tightest cgroup quota counts, in both versions of cgroups") {
    const Scratch unique;
    const std::filesystem::path mount = unique.path() + ".d";
    create_directories(mount / "job/step");
    create_directories(mount / "cpu,cpuacct/job");
    std::ofstream(mount / "job/cpu.max") << "250000 100000\n";
    std::ofstream(mount / "job/step/cpu.max") << "max 100000\n";
    std::ofstream(mount / "cpu,cpuacct/job/cpu.cfs_quota_us") << "400000\n";
    std::ofstream(mount / "cpu,cpuacct/job/cpu.cfs_period_us") << "100000\n";
    CHECK(cgroup_cpu_quota(Scratch("0::/job/step\n").path(), mount) == 3);
    CHECK(cgroup_cpu_quota(Scratch("3:cpu,cpuacct:/job\n2:memory:/job\n").path(), mount) == 4);
    CHECK_FALSE(cgroup_cpu_quota(Scratch("0::/\n").path(), mount));
    create_directories(mount / "memory/job");
    std::ofstream(mount / "job/memory.max") << "4000000000\n";
    std::ofstream(mount / "job/step/memory.max") << "max\n";
    std::ofstream(mount / "memory/job/memory.limit_in_bytes") << "5000000\n";
    CHECK(cgroup_memory_limit(Scratch("0::/job/step\n").path(), mount) == 4e9);
    CHECK(cgroup_memory_limit(Scratch("3:cpu,cpuacct:/job\n2:memory:/job\n").path(), mount) == 5e6);
    CHECK_FALSE(cgroup_memory_limit(Scratch("0::/\n").path(), mount));
    remove_all(mount);
}

}  // namespace latent::test
