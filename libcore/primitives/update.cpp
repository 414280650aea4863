#include "primitives/update.h"

#include <cmath>

#include "kernels/reduce.h"
#include "primitives/constant.h"
#include "primitives/host.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

class Total : public Primitive {
 public:
  explicit Total(Index count) : Primitive({.name = "sum workers", .overwrites = {0}}), count_(count) {}

  void run(const Call& call) const override {
    add_up_workers(*call.host, call.in(0), call.out(), call.part.of(count_, kernels::cache_line_floats));
  }

 private:
  Index count_;
};

// Input 0 is a gradient. Where that is only the workers' total, it reads their copies itself and saves a pass.
class GradientReader : public Primitive {
 public:
  GradientReader(std::string_view name, Value gradient)
      : Primitive({.name = name, .has_effect = true}),
        count_(gradient.count()),
        reads_workers_(gradient.node().sums_samples) {}

  static Value source_of(Value gradient) {
    const Value stored = behind_reshapes(gradient);
    return stored.as<Total>() != nullptr ? stored.input(0) : gradient;
  }

 protected:
  kernels::Range share(const Call& call) const { return call.part.of(count_, kernels::cache_line_floats); }
  int addends(const Call& call) const { return reads_workers_ ? call.host->workers : 1; }

 private:
  Index count_;
  bool reads_workers_;
};

class SquaredNorm : public GradientReader {
 public:
  explicit SquaredNorm(Value gradient) : GradientReader("norm", gradient) {}

  void run(const Call& call) const override {
    const kernels::Range range = share(call);
    Host& host = *call.host;
    host.squared_norm += kernels::sum_of_squares(host.copies_of(call.in(0)), addends(call), range.begin, range.size());
  }
};

class Clip : public Primitive {
 public:
  explicit Clip(double limit) : Primitive({.name = "clip", .has_effect = true, .synchronizes = true}), limit_(limit) {}

  void run(const Call& call) const override {
    double squared_norm = 0;
    for (const Host& thread : call.host->all_threads) squared_norm += thread.squared_norm;
    call.host->update.gradient_scale = static_cast<float>(std::min(limit_ / (std::sqrt(squared_norm) + 1e-6), 1.0));
  }

 private:
  double limit_;
};

// Further inputs, which it changes: the parameter and its moments.
class Update : public GradientReader {
 public:
  explicit Update(Value gradient) : GradientReader("update", gradient) {}

  void run(const Call& call) const override {
    const kernels::Range range = share(call);
    const auto state = [&](std::size_t input) {
      return input < call.inputs.size() ? reinterpret_cast<float*>(call.inputs[input].data) + range.begin : nullptr;
    };
    kernels::update(call.host->update, call.host->copies_of(call.in(0)), addends(call), range.begin, range.size(),
                    state(1), state(2), state(3));
  }
};

// Keeps its input in the program.
class Keep : public Primitive {
 public:
  Keep() : Primitive({.name = "keep", .has_effect = true}) {}
  void run(const Call& /*call*/) const override {}
};

void add_effect(Graph& graph, std::shared_ptr<const Primitive> primitive, std::vector<NodeId> inputs) {
  graph.add({std::move(primitive), std::move(inputs), {0}, Element::Real, Phase::Finish});
}

}  // namespace

// In their order, so that the result does not depend on timing.
void add_up_workers(Host& host, const float* first, float* total, kernels::Range range) {
  const float* const* copies = host.copies_of(first);
  if (host.workers == 0) std::fill(total + range.begin, total + range.end, 0.0F);
  if (host.workers > 0 && first != total) std::copy(first + range.begin, first + range.end, total + range.begin);
  kernels::Loop loop;
  loop.append({range.size(), {1, 1}});
  for (int worker = 1; worker < host.workers; ++worker) {
    kernels::reduce(kernels::Reduction::Sum, loop, total + range.begin, copies[worker] + range.begin);
  }
}

Value total(Value partial) {
  if (!partial.node().sums_samples) return partial;
  return partial.graph->add(
      {std::make_shared<Total>(partial.count()), {partial.id}, partial.shape(), Element::Real, Phase::Finish});
}

void clip_norm(std::span<const Value> gradients, double limit) {
  for (const Value gradient : gradients) {
    const Value source = GradientReader::source_of(gradient);
    add_effect(*source.graph, std::make_shared<SquaredNorm>(source), {source.id});
  }
  add_effect(*gradients[0].graph, std::make_shared<Clip>(limit), {});
}

void update(Value parameter, Value gradient, const kernels::UpdateRule& rule) {
  Graph& graph = *parameter.graph;
  const Value source = GradientReader::source_of(gradient);
  std::vector<NodeId> inputs{source.id, parameter.id};
  for (int moment = 0; moment < count_moments(rule); ++moment) {
    inputs.push_back(zero_variable(graph, gradient.shape()).id);
    graph[inputs.back()].place = parameter.node().place;
  }
  add_effect(graph, std::make_shared<Update>(source), std::move(inputs));
}

int count_moments(const kernels::UpdateRule& rule) {
  return rule.optimizer != kernels::Optimizer::Sgd ? 2 : rule.momentum != 0 ? 1 : 0;
}

std::map<NodeId, std::vector<NodeId>> moments_by_parameter(const Graph& graph) {
  std::map<NodeId, std::vector<NodeId>> moments;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (dynamic_cast<const Update*>(node.primitive.get()) == nullptr) continue;
    moments[node.inputs[1]] = {node.inputs.begin() + 2, node.inputs.end()};
  }
  return moments;
}

Value spare_copy(Value variable) {
  Graph& graph = *variable.graph;
  graph.work_on(variable.node().place, true);
  const Value copy = zero_variable(graph, variable.shape());
  graph[copy.id].place = variable.node().place;
  keep(copy);
  return copy;
}

void keep(Value variable) { add_effect(*variable.graph, std::make_shared<Keep>(), {variable.id}); }

}  // namespace circlet
