#include "runtime/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>

namespace circlet {
namespace {

// A quota of "max" (version 2) or -1 (version 1) is no limit.
int apply_quota(int cpus, std::istream& quota_file, std::istream& period_file) {
  double quota = 0;
  double period = 0;
  if (!(quota_file >> quota) || !(period_file >> period) || quota <= 0 || period <= 0) return cpus;
  return static_cast<int>(std::min<double>(cpus, std::ceil(quota / period)));
}

// Each line of /proc/self/cgroup is "id:controllers:path". Any group above ours may set a quota too.
int apply_cgroups(int cpus) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":cpu,") == std::string::npos && line.find(":cpu:") == std::string::npos) continue;
    for (std::string path = line.substr(line.find(":/") + 1) + "/"; path.find('/') != std::string::npos;) {
      path.erase(path.rfind('/'));
      std::ifstream quota(unified ? "/sys/fs/cgroup" + path + "/cpu.max"
                                  : "/sys/fs/cgroup/cpu" + path + "/cpu.cfs_quota_us");
      std::ifstream period("/sys/fs/cgroup/cpu" + path + "/cpu.cfs_period_us");
      cpus = apply_quota(cpus, quota, unified ? quota : period);
    }
  }
  return cpus;
}

}  // namespace

int usable_cpus() {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return std::max(1,
                  apply_cgroups(known ? CPU_COUNT(&allowed) : static_cast<int>(std::thread::hardware_concurrency())));
}

}  // namespace circlet
