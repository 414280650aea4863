// What a kernel sees of the step around it.
#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "graph/batch.h"

namespace circlet::cpu {

// One thread's view of a step, on cache lines of its own.
struct alignas(64) Host {
  const Batch* batch = nullptr;
  const OutputSink* sink = nullptr;
  Index first_run = 0;      // of the micro-batch, within the batch
  std::span<double> slots;  // this thread's copy of the graph's
  std::span<const Host> all_threads;

  // Each worker that took samples in this step has its own copy of every sum over samples.
  int workers = 1;
  Index floats_between_workers = 0;
  std::vector<const float*> copies;

  // The copies of a sum, given the first worker's.
  const float* const* copies_of(const float* first) {
    for (int worker = 0; worker < workers; ++worker) copies[worker] = first + worker * floats_between_workers;
    return copies.data();
  }

  template <class T>
  T argument(int slot) const {
    T value{};
    std::memcpy(static_cast<void*>(&value), &slots[slot], sizeof value);
    return value;
  }
  template <class T>
  void set_argument(int slot, const T& value) {
    std::memcpy(&slots[slot], &value, sizeof value);
  }
};

}  // namespace circlet::cpu
