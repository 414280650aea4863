#include "runtime/cpu_count.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "catch.h"

namespace circlet {
namespace {

std::optional<double> quota_given(const std::string& groups,
                                  const std::vector<std::pair<std::string, std::string>>& files) {
  const std::filesystem::path root = std::filesystem::temp_directory_path() / ("cgroups-" + std::to_string(getpid()));
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  const std::optional<double> quota = cpu_quota(root);
  std::filesystem::remove_all(root);
  return quota;
}

}  // namespace

TEST_CASE("cpus: the least quota above a process counts, in either version of cgroups") {
  CHECK(quota_given("0::/a/b\n", {{"a/b/cpu.max", "max 100000"}, {"a/cpu.max", "150000 100000"}}) == 1.5);
  CHECK(quota_given("0::/\n", {{"cpu.max", "max 100000"}}) == std::nullopt);
  for (const std::string controllers : {"cpu", "cpu,cpuacct", "cpuacct,cpu"}) {
    for (const std::string mount : {"cpu", "cpu,cpuacct", "cpuacct,cpu"}) {
      CAPTURE(controllers, mount);
      CHECK(quota_given("5:cpuset:/\n4:" + controllers + ":/docker/1\n",
                        {{mount + "/cpu.cfs_quota_us", "200000"}, {mount + "/cpu.cfs_period_us", "100000"}}) == 2);
    }
  }
  CHECK(quota_given("4:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}) ==
        std::nullopt);
}

TEST_CASE("cpus: processes divide the CPUs that they have in common, and their quota") {
  const std::vector allowed{2, 3, 4, 5, 6, 7};
  CHECK(share_of_cpus(allowed, std::vector(64, 3), std::nullopt, 3) == 2);
  CHECK(share_of_cpus(allowed, std::vector(64, 1), std::nullopt, 3) == 6);
  CHECK(share_of_cpus(allowed, std::vector(64, 2), 4, 2) == 2);
  CHECK(share_of_cpus(allowed, std::vector(64, 8), 0.5, 8) == 1);
}

}  // namespace circlet
