#include "compile/next_token_loss.h"

#include <algorithm>
#include <map>

#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/exchange.h"
#include "primitives/loss.h"
#include "primitives/movement.h"
#include "primitives/slot_names.h"

namespace circlet {
namespace {

// Each chunk decodes the whole table, which takes as long as several positions do.
constexpr Index least_chunk_positions = 32, most_chunk_positions = 64;
constexpr Index chunk_logits = Index{1} << 22;

// Builds some positions' rows of the logits.
class LogitChunk {
 public:
  // `counts` is [positions of the chunk, 1].
  LogitChunk(Value logits, kernels::Range positions, Value counts)
      : graph_(*logits.graph),
        whole_{logits.count() / logits.shape().back(), logits.shape().back()},
        shape_{positions.size(), whole_[1]},
        first_(positions.begin),
        counts_(counts) {}

  // Of a value that is as large as the logits.
  Value rows_of(Value x) {
    x = behind_reshapes(x);
    if (const auto found = built_.find(x.id); found != built_.end()) return found->second;
    const Value rows = is_dense_layer(x) ? product_rows(x) : is_elementwise(x) ? elementwise_rows(x) : cut(x);
    return built_[x.id] = rows;
  }

 private:
  Value cut(Value x) const { return slice(reshape(x, {whole_[0], x.count() / whole_[0]}), 0, first_, shape_[0]); }

  bool is_dense_layer(Value x) const {
    using prim::MatMul;
    const auto* product = x.as<MatMul>();
    return product != nullptr && x.input(0).per_sample() && !x.input(1).per_sample() &&
           product->m.extent == whole_[0] && product->n.extent == whole_[1] &&
           product->m.stride[MatMul::Out] == whole_[1] && product->m.stride[MatMul::Left] == product->k.extent &&
           MatMul::is_unit(product->k, MatMul::Left) && x.input(0).count() == whole_[0] * product->k.extent;
  }

  bool is_whole(Value operand) const { return operand.per_sample() && operand.count() == element_count(whole_); }

  bool is_elementwise(Value x) const {
    if (x.as<prim::Unary>() || x.as<prim::Narrow>() || x.as<prim::Round>()) return is_whole(x.input(0));
    const auto fits = [&](Value operand) {
      const bool is_row = operand.count() == whole_[1] && x.rank() > 0 && x.shape().back() == whole_[1] &&
                          operand.rank() > 0 && operand.shape().back() == whole_[1];
      return is_whole(operand) || operand.count() == 1 || is_row;
    };
    return x.as<prim::Binary>() && fits(x.input(0)) && fits(x.input(1));
  }

  // Positions that do not count become rows of zeros, which products with packed weights skip.
  Value product_rows(Value x) {
    prim::MatMul product = *x.as<prim::MatMul>();
    product.m.extent = shape_[0];
    graph_.work_on(x.node().place, false);
    const Value hidden = cut(x.input(0)) * counts_;
    return graph_.add({make_primitive(std::move(product)), {hidden.id, x.input(1).id}, shape_});
  }

  Value elementwise_rows(Value x) {
    const auto operand = [&](int position) {
      const Value input = x.input(position);
      return is_whole(input) ? rows_of(input) : reshape(input, {input.count()});
    };
    const Value first = operand(0);
    if (const auto* function = x.as<prim::Binary>()) {
      const Value second = operand(1);
      graph_.work_on(x.node().place, false);
      return binary(function->function, first, second);
    }
    Node node = x.node();
    node.inputs[0] = first.id;
    node.shape = shape_;
    graph_.work_on(node.place, false);
    return graph_.add(std::move(node));
  }

  Graph& graph_;
  Shape whole_, shape_;
  Index first_;
  Value counts_;
  std::map<NodeId, Value> built_;
};

}  // namespace

Objective next_token_loss(Value logits, double label_smoothing) {
  Graph& graph = *logits.graph;
  const Place place{logits.node().place.subgraph};
  const Index vocabulary = logits.shape().back(), positions = logits.count() / vocabulary;
  const Index longest = std::clamp(chunk_logits / vocabulary, least_chunk_positions, most_chunk_positions);
  const int chunks = static_cast<int>((positions + longest - 1) / longest);

  graph.work_on(place, false);
  const Value labels = reshape(model_target(graph, {0}, {1, positions}), {positions, 1});
  Objective objective;
  for (int chunk = 0; chunk < chunks; ++chunk) {
    const kernels::Range range = kernels::Part{chunk, chunks}.of(positions);
    const Value own = slice(labels, 0, range.begin, range.size());
    const Value rows = LogitChunk(logits, range, less_equal(scalar(own, 0), own)).rows_of(logits);
    graph.work_on(place, false);
    const Value gradient = label_loss({positions, static_cast<float>(label_smoothing)}, rows, own);
    objective.push_back({std::string(metric::loss), Seed{rows.id, gradient.id}});
  }
  objective.push_back({std::string(metric::correct)});
  return objective;
}

}  // namespace circlet
