#pragma once

namespace circlet {

// The CPUs that this process's affinity and cgroup quota allow.
int usable_cpus();

}  // namespace circlet
