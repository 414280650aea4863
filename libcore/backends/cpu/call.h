// What a kernel is given each time that it runs a node.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "backends/cpu/host.h"
#include "base/shape.h"
#include "graph/input_set.h"
#include "kernels/common.h"

namespace circlet::cpu {

// Where a tensor lies during a call.
struct Storage {
  std::byte* data = nullptr;
  Index stride = 0;  // elements from one sample to the next; 0 without the sample axis
};

// One execution of a node, by one thread. A "sample" here is one run of the model.
struct Call {
  std::span<const Storage> inputs;
  Storage output;
  Index samples = 1;
  bool accumulate = false;  // add onto the output, which holds a sum over earlier samples
  kernels::Part part;       // this thread's share of the work
  kernels::Epilogue epilogue;
  float* scratch = nullptr;
  Index scratch_goal = Index{1} << 16;
  Host* host = nullptr;

  template <class T = float>
  const T* in(int input, Index sample = 0) const {
    return reinterpret_cast<const T*>(inputs[input].data) + sample * inputs[input].stride;
  }
  template <class T = float>
  T* out(Index sample = 0) const {
    return reinterpret_cast<T*>(output.data) + sample * output.stride;
  }

  // For the part of the output that starts `offset` elements in.
  kernels::Epilogue epilogue_at(Index offset) const {
    kernels::Epilogue moved = epilogue;
    if (moved.addend != nullptr) moved.addend += offset;
    if (moved.gate != nullptr) moved.gate += offset;
    return moved;
  }

  // Calls run(first sample, samples): once if the inputs with the sample axis are exactly `rows`, so that a kernel
  // can fold the samples into its rows, and otherwise a sample at a time.
  template <class Run>
  void fold_samples(InputSet rows, Run run) const {
    bool folds = true;
    for (std::size_t i = 0; i < inputs.size(); ++i) folds = folds && rows.contains(i) == (inputs[i].stride != 0);
    for (Index first = 0; first < samples; first += folds ? samples : 1) run(first, folds ? samples : 1);
  }
};

// Thrown by a kernel that meets a value that it cannot take, such as an index out of range.
struct SampleFault {
  Index sample = 0;  // within the call
  std::string message;
};

// Runs one node. It checks nothing that configuring has checked, and allocates nothing.
using Kernel = std::function<void(const Call&)>;

}  // namespace circlet::cpu
