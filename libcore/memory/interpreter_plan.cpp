#include "memory/interpreter_plan.h"

#include <algorithm>

#include "memory/allocator.h"

namespace circlet {
namespace {

struct LiveTensors {
  std::vector<int> tensors;
  std::vector<Interval> intervals;  // one a tensor
};

LiveTensors find_live_tensors(const Model& model, const Subgraph& graph) {
  const Index end = std::max<Index>(std::ssize(graph.operators) - 1, 0);
  std::vector<Interval> spans(graph.tensors.size(), {.first = end, .last = -1});
  const auto use = [&](const std::vector<int>& tensors, Index step) {
    for (const int t : tensors) {
      if (t >= 0) spans[t] = {.first = std::min(spans[t].first, step), .last = std::max(spans[t].last, step)};
    }
  };
  use(graph.inputs, 0);
  use(graph.outputs, end);
  for (Index step = 0; step < std::ssize(graph.operators); ++step) {
    use(graph.operators[step].inputs, step);
    use(graph.operators[step].outputs, step);
  }

  LiveTensors live;
  for (int t = 0; t < std::ssize(graph.tensors); ++t) {
    const Tensor& tensor = graph.tensors[t];
    const bool is_constant = !tensor.is_variable && (tensor.sparsity || !model.data_of(tensor).empty());
    if (is_constant || spans[t].last < 0) continue;
    Interval interval = tensor.is_variable ? Interval{.first = 0, .last = end} : spans[t];
    interval.bytes = (element_count(tensor.shape) * bits_per_element(tensor.type) + 7) / 8;
    live.tensors.push_back(t);
    live.intervals.push_back(interval);
  }
  return live;
}

}  // namespace

Plan plan_interpreter(const Model& model, int subgraph) {
  const Subgraph& graph = model.subgraphs[subgraph];
  const LiveTensors live = find_live_tensors(model, graph);
  const Allocation allocation = allocate(live.intervals, interpreter_alignment);

  Plan plan{.arenas = {{.name = "tensors", .bytes = allocation.bytes, .lower_bound_bytes = allocation.lower_bound}}};
  for (std::size_t i = 0; i < live.tensors.size(); ++i) {
    plan.arenas[0].buffers.push_back({.name = tensor_label(model, subgraph, live.tensors[i]),
                                      .bytes = live.intervals[i].bytes,
                                      .offset = allocation.offsets[i],
                                      .first = live.intervals[i].first,
                                      .last = live.intervals[i].last});
  }
  for (int op = 0; op < std::ssize(graph.operators); ++op) plan.steps.push_back(operator_label(model, subgraph, op));
  if (plan.steps.empty()) plan.steps.emplace_back("no operator");
  return plan;
}

std::vector<Index> tensor_offsets(const Model& model, int subgraph, const Plan& plan) {
  const Subgraph& graph = model.subgraphs[subgraph];
  const std::vector<int> tensors = find_live_tensors(model, graph).tensors;
  std::vector<Index> offsets(graph.tensors.size(), -1);
  for (std::size_t i = 0; i < tensors.size(); ++i) offsets[tensors[i]] = plan.arenas[0].buffers[i].offset;
  return offsets;
}

Index interpreter_peak_bytes(const Model& model, int subgraph) {
  return peak_bytes(find_live_tensors(model, model.subgraphs[subgraph]).intervals, interpreter_alignment);
}

}  // namespace circlet
