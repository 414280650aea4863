// Times each node.
#pragma once

#include <chrono>
#include <vector>

#include "model/model.h"
#include "passes/program.h"
#include "runtime/node_observer.h"

namespace circlet {

// Adds up the time that threads spend in each node. Waiting at barriers is not part of it.
class Profiler : public NodeObserver {
 public:
  struct Total {
    double seconds = 0;
    double samples = 0;
    double waiting_seconds = 0;  // of a node that reads data, while its thread slept
  };

  Profiler(const Program& program, int threads);
  void started(int thread, int position) override;
  void finished(int thread, int position, double samples) override;

  // Over all threads.
  Total total(int position) const;

 private:
  struct Usage {
    double cpu_seconds = 0;
    Index sleeps = 0;
  };
  static Usage usage_of_this_thread();

  struct alignas(64) Thread {
    std::chrono::steady_clock::time_point start;
    std::vector<Total> totals;
    Usage usage;  // at the start, if the node reads data
  };
  const Program& program_;
  std::vector<Thread> threads_;
};

// One node's work over the whole run, summed over the threads.
struct NodeProfile {
  std::string op;  // the operator that it belongs to, if any
  std::string_view kind;
  std::string_view phase;  // "forward", "backward" or "update"
  double seconds = 0;
  double flops = 0;  // of its matrix products and convolutions, by their definition
};

std::vector<NodeProfile> profile_by_node(const Model& model, const Program& program, const Profiler& profiler);

// What the data cost over the whole run.
struct DataProfile {
  double opening_seconds = 0;  // once, on the clock, with any decoding
  // Summed over the threads:
  double seconds = 0;          // reading, converting and augmenting
  double waiting_seconds = 0;  // of those, for a disk
};

// Leaves opening_seconds to the caller.
DataProfile profile_of_data(const Program& program, const Profiler& profiler);

}  // namespace circlet
