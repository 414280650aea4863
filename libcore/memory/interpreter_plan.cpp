#include "memory/interpreter_plan.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/diagnostic.h"
#include "base/limits.h"
#include "memory/allocator/allocator.h"
#include "model/calls.h"
#include "model/state_map.h"

namespace circlet {
namespace {

struct LiveTensor {
  int subgraph = 0;
  int tensor = 0;
  Interval interval;
  bool is_resource = false;  // the variable that this tensor is a handle of
};

Index stored_bytes(const Tensor& tensor) {
  return (element_count(tensor.shape) * bits_per_element(tensor.type) + 7) / 8;
}

// Puts operators in one sequence of steps, and finds the steps at which each tensor holds a value.
class Timeline {
 public:
  enum class Calls { Follow, Ignore };
  struct Step {
    int subgraph = 0;
    int op = -1;  // stands for a subgraph without operators
  };

  Timeline(const Model& model, int subgraph, Calls calls) : model_(model), calls_(calls) {
    walk(subgraph, 0);
    spread_repeated_calls();
  }

  const std::vector<Step>& steps() const { return steps_; }

  std::vector<LiveTensor> live_tensors() const {
    std::vector<LiveTensor> live;
    for (const auto& [s, visit] : visits_) {
      for (int t = 0; t < std::ssize(visit.spans); ++t) {
        const Tensor& tensor = model_.subgraphs[s].tensors[t];
        const bool is_constant =
            !tensor.is_variable && (tensor.sparsity || tensor.external_buffer != 0 || !model_.data_of(tensor).empty());
        if (is_constant || visit.spans[t].last < 0) continue;
        live.push_back({s,
                        t,
                        {.bytes = stored_bytes(tensor),
                         .first = tensor.is_variable ? 0 : visit.spans[t].first,
                         .last = tensor.is_variable ? now() : std::max(visit.spans[t].last, visit.called_again)}});
      }
    }
    return live;
  }

 private:
  // A tensor has one offset however often its subgraph is called, so it keeps its place until the last call.
  struct Visit {
    std::vector<Interval> spans;  // one a tensor
    std::vector<int> callees;
    Index called_again = -1;
  };

  Index now() const { return std::ssize(steps_) - 1; }

  void walk(int subgraph, int depth) {
    const Subgraph& graph = model_.subgraphs[subgraph];
    Visit& visit = visits_[subgraph];
    visit.spans.assign(graph.tensors.size(), {.last = -1});
    const auto use = [&](const std::vector<int>& tensors, Index first, Index last) {
      for (const int t : tensors) {
        if (t >= 0) visit.spans[t] = {.first = visit.spans[t].last < 0 ? first : visit.spans[t].first, .last = last};
      }
    };
    use(graph.inputs, now() + 1, now() + 1);
    if (graph.operators.empty()) steps_.push_back({subgraph});
    for (int op = 0; op < std::ssize(graph.operators); ++op) {
      steps_.push_back({subgraph, op});
      const Index first = now();
      if (calls_ == Calls::Follow) follow_calls(subgraph, op, depth);
      use(graph.operators[op].inputs, first, now());
      use(graph.operators[op].outputs, first, now());
    }
    use(graph.outputs, now(), now());
    callees_first_.push_back(subgraph);
  }

  void follow_calls(int subgraph, int op, int depth) {
    for (const SubgraphCall& call : calls_of(model_.subgraphs[subgraph].operators[op])) {
      if (depth == limits::subgraph_nesting) {
        fail(Code::LimitExceeded, "{} nests subgraphs more than {} deep", operator_label(model_, subgraph, op), depth);
      }
      const int callee = static_cast<int>(call.subgraph);
      visits_[subgraph].callees.push_back(callee);
      if (visits_.contains(callee)) {
        visits_[callee].called_again = now();
      } else {
        walk(callee, depth + 1);
      }
    }
  }

  void spread_repeated_calls() {
    for (const int subgraph : std::views::reverse(callees_first_)) {
      const Visit& caller = visits_[subgraph];
      for (const int callee : caller.callees) {
        visits_[callee].called_again = std::max(visits_[callee].called_again, caller.called_again);
      }
    }
  }

  const Model& model_;
  Calls calls_;
  std::vector<Step> steps_;
  std::map<int, Visit> visits_;
  std::vector<int> callees_first_;
};

std::vector<Interval> intervals_of(const std::vector<LiveTensor>& tensors) {
  std::vector<Interval> intervals(tensors.size());
  std::ranges::transform(tensors, intervals.begin(), &LiveTensor::interval);
  return intervals;
}

// A resource variable has memory of its own, apart from the tensors that are copied in and out. Each is known here by
// its first handle.
void add_resource_variables(const Model& model, int subgraph, Index last_step, std::vector<LiveTensor>& live) {
  const StateMap state(model);
  const StateMap::Effects& effects = state.effects_of(subgraph);
  for (const auto& [variable, accesses] : state.accesses()) {
    if (!effects.assigns.contains(variable) && !effects.initializes.contains(variable)) continue;
    Index bytes = 0;
    for (const StateMap::Access& access : accesses) {
      bytes = std::max(bytes, stored_bytes(model.subgraphs[access.subgraph].tensors[access.tensor]));
    }
    const StateMap::Access& first = accesses.front();
    const int handle = model.subgraphs[first.subgraph].operators[first.op].inputs[0];
    live.push_back({first.subgraph, handle, {.bytes = bytes, .first = 0, .last = last_step}, true});
  }
}

Allocation place(const std::vector<LiveTensor>& tensors) {
  const std::vector<Interval> intervals = intervals_of(tensors);
  return improve(intervals, allocate(intervals, interpreter_alignment), interpreter_alignment);
}

}  // namespace

Plan plan_interpreter(const Model& model, int subgraph) {
  const Timeline timeline(model, subgraph, Timeline::Calls::Follow);
  std::vector<LiveTensor> live = timeline.live_tensors();
  add_resource_variables(model, subgraph, std::ssize(timeline.steps()) - 1, live);
  const Allocation allocation = place(live);

  Plan plan{.arenas = {{.name = "tensors", .bytes = allocation.bytes, .lower_bound_bytes = allocation.lower_bound}}};
  for (std::size_t i = 0; i < live.size(); ++i) {
    const std::string label = tensor_label(model, live[i].subgraph, live[i].tensor);
    plan.arenas[0].buffers.push_back({.name = live[i].is_resource ? "variable of " + label : label,
                                      .bytes = live[i].interval.bytes,
                                      .offset = allocation.offsets[i],
                                      .first = live[i].interval.first,
                                      .last = live[i].interval.last});
  }
  for (const Timeline::Step& step : timeline.steps()) {
    plan.steps.push_back(step.op < 0 ? "no operator" : operator_label(model, step.subgraph, step.op));
  }
  return plan;
}

OfflineOffsets plan_offline(const Model& model) {
  if (std::ranges::any_of(model.operator_codes, is_vela_operator)) {
    fail(Code::LossyWrite, "Vela has planned this model, and its operator relies on that plan; drop @offline_plan");
  }
  std::vector<LiveTensor> live = Timeline(model, 0, Timeline::Calls::Follow).live_tensors();
  // TFLite Micro keeps variables in another part of its arena, and has its own sizes for handles and packed types.
  std::erase_if(live, [&](const LiveTensor& entry) {
    const Tensor& tensor = model.subgraphs[entry.subgraph].tensors[entry.tensor];
    return tensor.is_variable || entry.interval.bytes == 0 || bits_per_element(tensor.type) < 8;
  });
  const Allocation allocation = place(live);

  OfflineOffsets plan{.bytes = allocation.bytes};
  std::vector<std::size_t> starts;
  for (const Subgraph& graph : model.subgraphs) {
    starts.push_back(plan.offsets.size());
    plan.offsets.resize(starts.back() + graph.tensors.size(), -1);
  }
  for (std::size_t i = 0; i < live.size(); ++i) {
    plan.offsets[starts[live[i].subgraph] + live[i].tensor] = allocation.offsets[i];
  }
  return plan;
}

Index interpreter_peak_bytes(const Model& model, int subgraph) {
  const Timeline timeline(model, subgraph, Timeline::Calls::Ignore);
  return peak_bytes(intervals_of(timeline.live_tensors()), interpreter_alignment);
}

}  // namespace circlet
