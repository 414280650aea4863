#include "edit/new_head.h"

#include <cmath>
#include <random>
#include <set>

#include "base/limits.h"
#include "base/one_of.h"
#include "edit/fresh_values.h"
#include "edit/operands.h"
#include "edit/rewriting.h"
#include "edit/shape_mending.h"
#include "edit/tail.h"
#include "model/drop_unused.h"
#include "ops/checks.h"
#include "ops/registry.h"
#include "quantize/simulate/normalize.h"
#include "select/parameters.h"

namespace circlet {
namespace {

// Room for the results of a head that is drawn at random, whose inputs are of the order of 1.
constexpr kernels::Extremes first_results{-8, 8};

class HeadSurgery {
 public:
  HeadSurgery(Model& model, const Entry& entry, Index units, std::uint64_t seed)
      : model_(model),
        index_(entry.subgraph),
        subgraph_(model.subgraphs[index_]),
        head_(find_head(model, entry)),
        axis_(*head_units_axis(model, subgraph_, subgraph_.operators[head_])),
        old_units_(operand(head_, 1).shape[axis_]),
        units_(units),
        random_(seed) {}

  void run() {
    draw_head();
    for (int index = head_; index < std::ssize(subgraph_.operators); ++index) {
      const Operator& op = subgraph_.operators[index];
      if (index != head_ && std::ranges::none_of(op.inputs, [&](int input) { return changed_.contains(input); }))
        continue;
      try {
        if (model_.type_of(op) == "RESHAPE") {
          mend_reshape(index);
          continue;
        }
        mend_vector(index);
        infer_outputs(index);
      } catch (const Error& error) {
        fail(Code::NoHead, "{} does not fit a new head of {} units: {}", operator_label(model_, index_, index), units_,
             error.message());
      }
    }
  }

 private:
  const Tensor& operand(int op, int position) const {
    return subgraph_.tensors[subgraph_.operators[op].inputs[position]];
  }

  void draw_head() {
    Operator& op = subgraph_.operators[head_];
    Shape shape = operand(head_, 1).shape;
    const Index fan_in = element_count(shape) / old_units_;
    shape[axis_] = units_;
    if (element_count(shape) > limits::head_weights) {
      fail(Code::LimitExceeded, "a head of {} units has more than {} weights", units_, limits::head_weights);
    }
    const auto drawn = [&](Index count) {
      std::vector<float> values(count);
      for (float& value : values) {
        value = static_cast<float>(draw_signed_fraction(random_) / std::sqrt(fan_in));
      }
      return values;
    };
    set_constant(head_, 1, shape, drawn(element_count(shape)));
    if (has_bias(op)) set_constant(head_, 2, {units_}, drawn(units_));
    for (Options::Field& field : op.options.fields) {
      if (field.name == "weights_format") field = {field.name, std::int64_t{0}, "DEFAULT"};
    }
  }

  // A scale or an offset for each class starts as one that changes nothing.
  void mend_vector(int index) {
    const Operator& op = subgraph_.operators[index];
    const std::string& type = model_.type_of(op);
    if (!is_one_of(type, {"ADD", "DIV", "MUL", "SUB"})) return;
    const std::vector<int> sources = stored_sources(model_, subgraph_);
    for (int position = 0; position < 2; ++position) {
      Shape shape = operand(index, position).shape;
      const bool is_constant = !model_.data_of(subgraph_.tensors[sources[op.inputs[position]]]).empty();
      if (!is_constant || shape.empty() || shape.back() != old_units_) continue;
      shape.back() = units_;
      set_constant(index, position, shape, std::vector(element_count(shape), neutral_operand(type)));
    }
  }

  // The classes are taken to lie along the last axis that can hold them.
  void mend_reshape(int index) {
    const Operator& op = subgraph_.operators[index];
    Shape shape = subgraph_.tensors[op.outputs[0]].shape;
    int axis = static_cast<int>(shape.size()) - 1;
    while (axis >= 0 && shape[axis] % old_units_ != 0) --axis;
    require(axis >= 0, Code::NoHead, "no axis of its shape holds the classes");
    shape[axis] = shape[axis] / old_units_ * units_;
    set_reshaped_size(model_, index_, index, axis, shape[axis]);
    set_shape(op.outputs[0], shape);
  }

  void infer_outputs(int index) try {
    const std::vector<std::optional<Shape>> shapes = inferred_shapes(model_, index_, index);
    for (std::size_t position = 0; position < shapes.size(); ++position) {
      if (const auto& shape = shapes[position]) set_shape(subgraph_.operators[index].outputs[position], *shape);
    }
  } catch (const ShapeDependsOnData&) {
    fail(Code::NoHead, "its shape is computed as the model runs");
  }

  void set_shape(int tensor, const Shape& shape) {
    if (subgraph_.tensors[tensor].shape != shape) changed_.insert(tensor);
    reshape_tensor(subgraph_.tensors[tensor], shape);
  }

  void set_constant(int op, int position, const Shape& shape, std::vector<float> values) {
    set_constant_operand(model_, index_, op, position, shape, std::move(values));
  }

  Model& model_;
  int index_;
  Subgraph& subgraph_;
  int head_;
  int axis_;
  Index old_units_, units_;
  std::mt19937_64 random_;
  std::set<int> changed_;  // the tensors whose shape is new
};

void drop_activation(Operator& op) {
  for (Options::Field& field : op.options.fields) {
    if (field.name == "fused_activation_function") field = {field.name, std::int64_t{0}, "NONE"};
  }
}

// Leaves nothing that changes a plain head's results on their way to its ending.
void clear_the_way(Model& model, const Entry& entry, const Tail& tail) {
  Subgraph& subgraph = model.subgraphs[entry.subgraph];
  drop_activation(subgraph.operators[tail.source]);
  int result = subgraph.operators[tail.source].outputs[0];
  for (const int index : tail.between) {
    Operator& op = subgraph.operators[index];
    drop_activation(op);
    if (const std::string& type = model.type_of(op); is_one_of(type, {"ADD", "DIV", "MUL", "SUB"})) {
      const int position = op.inputs[0] == result ? 1 : 0;
      const Shape shape = subgraph.tensors[op.inputs[position]].shape;
      set_constant_operand(model, entry.subgraph, index, position, shape,
                           std::vector(element_count(shape), neutral_operand(type)));
    }
    result = op.outputs[0];
  }
}

void set_result_ranges(Subgraph& subgraph, Tail tail, kernels::Extremes results) {
  tail.between.push_back(tail.source);
  for (const int op : tail.between) set_range(subgraph.tensors[subgraph.operators[op].outputs[0]], results);
}

void add_bias(Model& model, Subgraph& subgraph, Operator& head) {
  const Tensor& input = subgraph.tensors[head.inputs[0]];
  const TensorType whole = input.type == TensorType::Int16 ? TensorType::Int64 : TensorType::Int32;
  Tensor bias{.name = "new_head/bias", .type = input.quantized() ? whole : input.type, .buffer = add_buffer(model)};
  if (input.quantized()) bias.quantization.emplace();
  head.inputs.resize(3);
  head.inputs[2] = append_tensor(subgraph, std::move(bias));
}

}  // namespace

void replace_head(Model& model, const Entry& entry, HeadShape shape, std::uint64_t seed) {
  declare_signed_weights(model);
  Subgraph& subgraph = model.subgraphs[entry.subgraph];
  // Behind an inner tensor that acts as the output come operators that expect it as it is.
  const bool owns_end = !entry.outputs.empty() && std::ranges::count(subgraph.outputs, entry.outputs[0].tensor) > 0;
  if (owns_end && is_embedder(model, entry)) {
    append_dense_layer(model, entry);
    shape.needs_bias = true;
  }

  Operator& head = subgraph.operators[find_head(model, entry)];
  if (shape.needs_bias && !has_bias(head) && model.type_of(head) != "BATCH_MATMUL") add_bias(model, subgraph, head);
  const Index old_units = subgraph.tensors[head.inputs[1]].shape[*head_units_axis(model, subgraph, head)];
  if (old_units == 1 && shape.units == 2 && shape.ending == Ending::Softmax) shape = {1, Ending::Logistic};
  HeadSurgery(model, entry, shape.units, seed).run();

  if (const Tail tail = read_tail(model, entry); tail.is_plain_head && owns_end) {
    clear_the_way(model, entry, tail);
    set_ending(model, entry, shape.ending);
    set_result_ranges(subgraph, read_tail(model, entry), first_results);
    drop_unused_codes(model);
  }
  redeclare_unsigned(model);
}

void set_head_weights(Model& model, const Entry& entry, HeadWeights head) {
  declare_signed_weights(model);
  Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const Tail tail = read_tail(model, entry);
  const Operator& op = subgraph.operators[tail.source];
  const Shape shape = subgraph.tensors[op.inputs[1]].shape;
  const int axis = *head_units_axis(model, subgraph, op);
  const Index units = shape[axis], features = element_count(shape) / units;

  std::vector<float> stored = head.weights;
  for (Index element = 0; axis == 1 && element < std::ssize(stored); ++element) {
    stored[element] = head.weights[element % units * features + element / units];
  }
  set_constant_operand(model, entry.subgraph, tail.source, 1, shape, std::move(stored));
  if (has_bias(op)) set_constant_operand(model, entry.subgraph, tail.source, 2, {units}, std::move(head.bias));
  set_result_ranges(subgraph, tail, head.results);
  redeclare_unsigned(model);
}

bool has_bias(const Operator& head) { return head.inputs.size() > 2 && head.inputs[2] >= 0; }

}  // namespace circlet
