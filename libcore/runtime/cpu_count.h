// How many threads a process may keep busy.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace circlet {

// The CPUs that this process's affinity and cgroup quota allow.
int usable_cpus();

// The numbers of those in its affinity.
std::vector<int> allowed_cpus();

// The least quota of its cgroups and those above them, in CPUs. /proc and /sys are looked for under `root`.
std::optional<double> cpu_quota(const std::string& root = "");

// For one of `processes` that share a machine and its quota. `claims` says how many of them may run on each CPU.
int share_of_cpus(std::span<const int> allowed, std::span<const int> claims, std::optional<double> quota,
                  int processes);

}  // namespace circlet
