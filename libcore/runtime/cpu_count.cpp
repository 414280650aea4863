#include "runtime/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>
#include <thread>

namespace circlet {
namespace {

// A quota of "max" (version 2) or -1 (version 1) is no limit.
std::optional<double> quota_in(const std::string& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

// Version 2 lists no controllers. Version 1 names the mount after them, in either order, and usually links "cpu" to it.
std::vector<std::string> mounts_of(const std::string& controllers) {
  if (controllers.empty()) return {""};
  if (("," + controllers + ",").find(",cpu,") == std::string::npos) return {};
  return {"/" + controllers, "/cpu", "/cpu,cpuacct", "/cpuacct,cpu"};
}

}  // namespace

// Each line of /proc/self/cgroup is "id:controllers:path".
std::optional<double> cpu_quota(const std::string& root) {
  std::optional<double> least;
  std::ifstream groups(root + "/proc/self/cgroup");
  const std::string base = root + "/sys/fs/cgroup";
  for (std::string id, controllers, group;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    for (const std::string& mount : mounts_of(controllers)) {
      const std::string top = base + mount;
      for (std::string path = group + "/"; path.find('/') != std::string::npos;) {
        path.erase(path.rfind('/'));
        if (const auto quota = quota_in(top + path)) least = std::min(*quota, least.value_or(*quota));
      }
    }
  }
  return least;
}

std::vector<int> allowed_cpus() {
  std::vector<int> cpus;
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
    }
  } else {
    cpus.resize(std::max(1U, std::thread::hardware_concurrency()));
    std::iota(cpus.begin(), cpus.end(), 0);
  }
  return cpus;
}

int usable_cpus() {
  const auto allowed = static_cast<double>(allowed_cpus().size());
  return static_cast<int>(std::min(allowed, std::ceil(cpu_quota().value_or(allowed))));
}

int share_of_cpus(std::span<const int> allowed, std::span<const int> claims, std::optional<double> quota,
                  int processes) {
  double share = 1e-6;  // so that three thirds are one
  for (const int cpu : allowed) share += 1.0 / claims[cpu];
  if (quota) share = std::min(share, std::ceil(*quota) / processes);
  return std::max(1, static_cast<int>(share));
}

}  // namespace circlet
