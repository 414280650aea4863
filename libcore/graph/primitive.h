// What a node computes: a kernel call, and a rule that builds its gradient out of further nodes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "base/strided.h"
#include "graph/graph.h"

namespace circlet {

struct Host;

// Some of a node's or an operator's inputs, by position.
class InputSet {
 public:
  constexpr InputSet() = default;
  constexpr InputSet(std::initializer_list<int> positions) {
    for (const int position : positions) bits_ |= std::uint64_t{1} << position;
  }
  static constexpr InputSet all() {
    InputSet set;
    set.bits_ = ~std::uint64_t{0};
    return set;
  }
  constexpr bool contains(std::size_t position) const {
    return (bits_ >> std::min<std::size_t>(position, 63) & 1) != 0;
  }
  constexpr bool empty() const { return bits_ == 0; }

 private:
  std::uint64_t bits_ = 0;
};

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

// Thrown by a primitive that meets a value that it cannot take, such as an index out of range.
struct SampleFault {
  Index sample = 0;  // within the call
  std::string message;
};

// What a gradient rule is given, and where it leaves its results.
class Backward {
 public:
  Backward(Value node, Value node_gradient) : output(node), gradient(node_gradient) {}
  virtual ~Backward() = default;

  Value input(int position) const { return output.input(position); }
  virtual bool needs(int position) const = 0;
  // `share` has the input's shape. If the input has no sample axis, the share is summed over the samples, unless its
  // node does that already.
  virtual void give(int position, Value share) = 0;
  // The gradient of these elements of the input; the rest get none from this node.
  virtual void give_part(int position, Value share, const Strided& where) = 0;

  const Value output;
  const Value gradient;  // of the output
};

// How much of kernels::Epilogue a primitive honours.
enum class Fuses { Nothing, Clamp, Everything };

class Primitive {
 public:
  struct Traits {
    std::string_view name;
    InputSet differentiable;
    InputSet overwrites;        // the output may take the storage of one of these, if it is as large
    bool is_alias = false;      // the output is input 0's storage, and nothing runs
    bool is_variable = false;   // runs once, and then keeps what updates leave in it
    bool has_effect = false;    // runs although nothing reads it
    bool synchronizes = false;  // waits for every thread to finish the nodes before it
    Fuses fuses = Fuses::Nothing;
    Index channels = 0;  // the length of a bias that it can fuse
    Index macs = 0;      // for one sample
    int slots = 0;       // how many of Host::ranges it needs
  };

  explicit Primitive(const Traits& primitive_traits) : traits(primitive_traits) {}
  virtual ~Primitive() = default;

  // Checks nothing that configuring has checked, and allocates nothing. Not called for an empty output.
  virtual void run(const Call& call) const = 0;

  // Floats that one thread needs for calls like this one with up to as many samples. The call has no data.
  virtual Index scratch(const Call& /*call*/) const { return 0; }

  // Called if a differentiable input needs a gradient.
  virtual void gradient(Backward& /*backward*/) const {}

  const Traits traits;
};

}  // namespace circlet
