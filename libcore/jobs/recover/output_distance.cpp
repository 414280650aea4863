#include "jobs/recover/output_distance.h"

#include <cmath>

#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/exchange.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

// Parts that vary less, such as the scores of rare classes, are not magnified further.
constexpr double least_part_size = 0.1;

Value compared_value(Prepared& prepared, const ComparedOutput& compared) {
  return compared_scores(compared.kind, prepared.output(compared.position));
}

struct Spread {
  double count = 0, sum = 0, squares = 0;

  void add(const Spread& other) {
    count += other.count;
    sum += other.sum;
    squares += other.squares;
  }
  double deviation() const { return std::sqrt(std::max(0.0, squares / count - std::pow(sum / count, 2))); }
};

// A detector's boxes can be a hundred times its scores, so parts lie along the axis where their sizes differ most.
void choose_parts(ComparedOutput& output, std::span<const Spread> elements) {
  Spread whole;
  for (const Spread& element : elements) whole.add(element);
  const double whole_size = whole.deviation() > 0 ? whole.deviation() : 1;
  output.parts = Shape(output.shape.size(), 1);
  output.factors = {static_cast<float>(1 / whole_size)};
  double widest_ratio = 2;
  const auto strides = dense_strides(output.shape);
  for (std::size_t axis = 0; axis < output.shape.size(); ++axis) {
    const Index count = output.shape[axis], stride = strides[axis];
    if (count == 1) continue;
    std::vector<Spread> parts(count);
    for (Index i = 0; i < std::ssize(elements); ++i) parts[i / stride % count].add(elements[i]);
    std::vector<float> factors(count);
    std::ranges::transform(parts, factors.begin(), [&](const Spread& part) {
      return static_cast<float>(1 / std::max(part.deviation(), std::min(whole_size, least_part_size)));
    });
    const auto [least, most] = std::ranges::minmax(factors);
    if (most <= widest_ratio * least) continue;
    widest_ratio = most / least;
    output.parts = Shape(output.shape.size(), 1);
    output.parts[axis] = count;
    output.factors = std::move(factors);
  }
}

}  // namespace

std::vector<ComparedOutput> find_compared_outputs(Prepared& source) {
  std::vector<ComparedOutput> outputs;
  for (int position = 0; position < std::ssize(source.forward.outputs); ++position) {
    const Value output = source.output(position);
    if (!output.is_real() || !output.per_sample() || output.count() == 0) continue;
    ComparedOutput compared{position, score_kind_of(output).value_or(ScoreKind::Values)};
    // Beside boxes, the divergence of scores that are nearly all 0 would count for nothing.
    if (compared.kind == ScoreKind::Several && source.forward.outputs.size() > 1) compared.kind = ScoreKind::Values;
    compared.shape = compared_value(source, compared).shape();
    outputs.push_back(std::move(compared));
  }
  return outputs;
}

Prepared giving_targets(Prepared source, std::span<const ComparedOutput> outputs) {
  std::vector<NodeId> targets;
  targets.reserve(outputs.size());
  for (const ComparedOutput& output : outputs) targets.push_back(compared_value(source, output).id);
  source.forward.outputs = std::move(targets);
  return source;
}

void measure_parts(std::span<ComparedOutput> outputs, const DrawnRuns& drawn, Index runs) {
  for (int target = 0; target < std::ssize(outputs); ++target) {
    if (outputs[target].kind != ScoreKind::Values) continue;
    std::vector<float> values(element_count(outputs[target].shape));
    std::vector<Spread> elements(values.size());
    for (Index run = 0; run < runs; ++run) {
      drawn.read_target(target, run, values);
      for (std::size_t i = 0; i < values.size(); ++i) elements[i].add({1, values[i], double{values[i]} * values[i]});
    }
    choose_parts(outputs[target], elements);
  }
}

Objective add_output_distance(Prepared& prepared, std::span<const ComparedOutput> outputs, double temperature) {
  Graph& graph = prepared.forward.graph;
  graph.work_on({prepared.entry.subgraph}, false);
  Objective objective;
  for (int target = 0; target < std::ssize(outputs); ++target) {
    const ComparedOutput& output = outputs[target];
    Value found = reshape(compared_value(prepared, output), output.shape);
    Value expected = model_target(graph, {target}, output.shape);
    if (output.kind == ScoreKind::Values) {
      const Value factors = constant(graph, output.factors, output.parts);
      found = found * factors;
      expected = expected * factors;
    }
    objective.push_back(
        distillation_loss(found, expected, {output.kind, temperature, 1 / static_cast<double>(outputs.size())}));
  }
  return objective;
}

}  // namespace circlet
