// What a step has measured: the graph's named sums and maxima.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/cluster.h"
#include "graph/slots.h"
#include "primitives/slot_names.h"

namespace circlet {

class Metrics {
 public:
  // Of no samples. The table outlives this.
  explicit Metrics(const SlotTable& table);

  // Empty, or 0, if no node measures it.
  std::span<const double> all(std::string_view name) const;
  double operator[](std::string_view name) const;

  // Takes in other samples' metrics.
  Metrics& operator+=(const Metrics& other);

  // For the executor, on this or on a thread's copy of the slots. None of them allocates, or touches an argument.
  void clear() { clear(values_); }
  void clear(std::span<double> slots) const;
  void include(std::span<const double> slots);
  void combine_over(Cluster& cluster);

 private:
  const SlotTable* table_;
  std::vector<double> values_;  // by slot
  // What goes to the other processes.
  std::vector<int> sum_slots_, maximum_slots_;
  std::vector<double> sums_;
  std::vector<float> maxima_;
};

}  // namespace circlet
