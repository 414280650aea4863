#include "compile/new_head.h"

#include <cmath>
#include <random>
#include <set>

#include "compile/signed_weights.h"
#include "compile/split_constants.h"
#include "compile/stored_constant.h"
#include "graph/limits.h"
#include "ops/checks.h"
#include "ops/quantization_rules.h"
#include "primitives/rounding.h"

namespace circlet {
namespace {

// By tensor; -1 for inputs and constants.
std::vector<int> find_producers(const Subgraph& subgraph) {
  std::vector<int> producers(subgraph.tensors.size(), -1);
  for (int op = 0; op < std::ssize(subgraph.operators); ++op) {
    for (const int output : subgraph.operators[op].outputs) {
      if (output >= 0) producers[output] = op;
    }
  }
  return producers;
}

// The axis of a head's weights that runs over its units; nothing for any other operator.
std::optional<int> head_units_axis(const Model& model, const Subgraph& subgraph, const Operator& op) {
  if (op.inputs.size() < 2 || op.inputs[1] < 0) return std::nullopt;
  const std::string& type = model.type_of(op);
  const Shape& weights = subgraph.tensors[op.inputs[1]].shape;
  if (type == "FULLY_CONNECTED" || (type == "CONV_2D" && weights[1] == 1 && weights[2] == 1)) return 0;
  if (type == "BATCH_MATMUL" && weights.size() == 2) return op.options.flag("adjoint_rhs") ? 0 : 1;
  return std::nullopt;
}

void reshape_tensor(Tensor& tensor, const Shape& shape) {
  if (tensor.shape_signature.size() != shape.size()) tensor.shape_signature.clear();
  for (std::size_t axis = 0; axis < tensor.shape_signature.size(); ++axis) {
    if (tensor.shape_signature[axis] != -1) tensor.shape_signature[axis] = shape[axis];
  }
  tensor.shape = shape;
}

class HeadSurgery {
 public:
  HeadSurgery(Model& model, const Entry& entry, Index classes, std::uint64_t seed)
      : model_(model),
        index_(entry.subgraph),
        subgraph_(model.subgraphs[index_]),
        head_(find_head(model, entry)),
        axis_(*head_units_axis(model, subgraph_, subgraph_.operators[head_])),
        old_units_(operand(head_, 1).shape[axis_]),
        units_(old_units_ == 1 && classes == 2 ? 1 : classes),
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
             error.what());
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
      fail(Code::LimitExceeded, "a head for {} classes has more than {} weights", units_, limits::head_weights);
    }
    // From the engine's own bits, since the standard's distributions differ between libraries.
    const auto drawn = [&](Index count) {
      std::vector<float> values(count);
      for (float& value : values) {
        value = static_cast<float>((static_cast<double>(random_() >> 11) * 0x1p-52 - 1) / std::sqrt(fan_in));
      }
      return values;
    };
    set_constant(head_, 1, shape, drawn(element_count(shape)));
    if (op.inputs.size() > 2 && op.inputs[2] >= 0) set_constant(head_, 2, {units_}, drawn(units_));
    for (Options::Field& field : op.options.fields) {
      if (field.name == "weights_format") field = {field.name, std::int64_t{0}, "DEFAULT"};
    }
  }

  // A scale or an offset for each class starts as one that changes nothing.
  void mend_vector(int index) {
    const Operator& op = subgraph_.operators[index];
    const std::string& type = model_.type_of(op);
    if (type != "ADD" && type != "SUB" && type != "MUL" && type != "DIV") return;
    const std::vector<int> sources = stored_sources(model_, subgraph_);
    for (int position = 0; position < 2; ++position) {
      Shape shape = operand(index, position).shape;
      const bool is_constant = !model_.data_of(subgraph_.tensors[sources[op.inputs[position]]]).empty();
      if (!is_constant || shape.empty() || shape.back() != old_units_) continue;
      shape.back() = units_;
      const float neutral = type == "MUL" || type == "DIV" ? 1 : 0;
      set_constant(index, position, shape, std::vector(element_count(shape), neutral));
    }
  }

  // The classes are taken to lie along the last axis that can hold them.
  void mend_reshape(int index) {
    Operator& op = subgraph_.operators[index];
    Shape shape = subgraph_.tensors[op.outputs[0]].shape;
    int axis = static_cast<int>(shape.size()) - 1;
    while (axis >= 0 && shape[axis] % old_units_ != 0) --axis;
    require(axis >= 0, Code::NoHead, "no axis of its shape holds the classes");
    shape[axis] = shape[axis] / old_units_ * units_;
    for (Options::Field& field : op.options.fields) {
      auto* sizes = std::get_if<std::vector<std::int64_t>>(&field.value);
      if (sizes != nullptr && sizes->size() == shape.size() && (*sizes)[axis] != -1) (*sizes)[axis] = shape[axis];
    }
    if (op.inputs.size() > 1 && op.inputs[1] >= 0) {
      // With a batch of -1, the converter packs the shape from its sizes.
      const int packer = find_producers(subgraph_)[op.inputs[1]];
      const bool is_packed = packer >= 0 && model_.type_of(subgraph_.operators[packer]) == "PACK" &&
                             axis < std::ssize(subgraph_.operators[packer].inputs);
      is_packed ? set_size(packer, axis, 0, shape[axis]) : set_size(index, 1, axis, shape[axis]);
    }
    set_shape(op.outputs[0], shape);
  }

  void set_size(int op, int position, int element, Index size) {
    const Tensor& tensor = operand(op, position);
    const Bytes stored = model_.data_of(tensor);
    if (stored.empty() || element >= element_count(tensor.shape)) return;
    std::vector<float> sizes(element_count(tensor.shape));
    decode(tensor.type, stored.data(), std::span(sizes));
    if (sizes[element] == -1) return;
    sizes[element] = static_cast<float>(size);
    set_constant(op, position, Shape(tensor.shape), std::move(sizes));
  }

  void infer_outputs(int index) {
    const OperatorDefinition* definition = find_operator(model_.type_of(subgraph_.operators[index]));
    require(definition != nullptr, Code::NoHead, "there is no rule for its shapes");
    std::vector<Shape> shapes;
    shapes.reserve(subgraph_.tensors.size());
    for (const Tensor& tensor : subgraph_.tensors) shapes.push_back(tensor.shape);
    Op op(model_, index_, index, shapes);
    try {
      configure(*definition, op);
    } catch (const ShapeDependsOnData&) {
      fail(Code::NoHead, "its shape is computed as the model runs");
    }
    for (int position = 0; position < op.output_count(); ++position) {
      if (const auto& shape = op.inferred_shape(position)) set_shape(op.file_operator().outputs[position], *shape);
    }
  }

  void set_shape(int tensor, const Shape& shape) {
    if (subgraph_.tensors[tensor].shape != shape) changed_.insert(tensor);
    reshape_tensor(subgraph_.tensors[tensor], shape);
  }

  // In place, behind any DEQUANTIZE, unless others read the constant too or it is sparse. Then a new one is appended.
  void set_constant(int op, int position, const Shape& shape, std::vector<float> values) {
    int& read = subgraph_.operators[op].inputs[position];
    int stored = stored_sources(model_, subgraph_)[read];
    if (count_reads(model_, subgraph_)[stored] > 1 || subgraph_.tensors[stored].sparsity) {
      Tensor copy = subgraph_.tensors[read];
      copy.name += fmt::format("/op{}_in{}", op, position);
      copy.sparsity.reset();
      copy.buffer = model_.buffers.size();
      model_.buffers.emplace_back();
      stored = read = static_cast<int>(subgraph_.tensors.size());
      subgraph_.tensors.push_back(std::move(copy));
    }
    for (const int tensor : {read, stored}) reshape_tensor(subgraph_.tensors[tensor], shape);
    Tensor& tensor = subgraph_.tensors[stored];
    const bool is_quantized = op == head_ && position == 2 ? is_integer(tensor.type) : tensor.quantized();
    if (is_quantized) set_grids(tensor, grids_for(op, position, tensor, values));
    const Bytes bytes = is_quantized ? encode_on_grids(tensor, values) : *encode_stored(tensor, std::move(values));
    replace_constants(model_, std::array{NewValues{{index_, stored}, bytes}});
  }

  // Of the kind that the constant had: one for all or one a class, and symmetric or not.
  std::vector<Grid> grids_for(int op, int position, Tensor tensor, std::span<const float> values) const {
    if (op == head_ && position == 2) {
      require(operand(op, 0).quantized() && operand(op, 1).quantized(), Code::NoHead, "the head's bias has no scale");
      return bias_grids(operand(op, 0).quantization->scale[0], operand(op, 1).quantization->scale, tensor.type);
    }
    Quantization& quantization = *tensor.quantization;
    const int axis = channel_axis(tensor);
    if (quantization.scale.size() > 1 && axis >= 0 && axis < std::ssize(tensor.shape)) {
      quantization.scale.resize(tensor.shape[axis], 1);
    }
    return grids_for_weights(values, channel_grids(tensor), true);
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

}  // namespace

int find_head(const Model& model, const Entry& entry) {
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const std::vector<int> producers = find_producers(subgraph);
  const std::vector<int> sources = stored_sources(model, subgraph);
  const auto is_stored = [&](int tensor) {
    return tensor < 0 || !model.data_of(subgraph.tensors[sources[tensor]]).empty();
  };
  for (int index = entry.outputs.empty() ? -1 : producers[entry.outputs[0].tensor]; index >= 0;) {
    const Operator& op = subgraph.operators[index];
    if (head_units_axis(model, subgraph, op) && is_stored(op.inputs[1]) &&
        element_count(subgraph.tensors[op.inputs[1]].shape) > 0) {
      return index;
    }
    const OperatorDefinition* definition = find_operator(model.type_of(op));
    if (definition == nullptr || definition->units_axis >= 0) {
      fail(Code::NoHead, "the output comes from {}; expected a dense or 1x1 convolution layer",
           operator_label(model, entry.subgraph, index));
    }
    const auto computed = std::ranges::find_if_not(op.inputs, is_stored);
    index = computed == op.inputs.end() ? -1 : producers[*computed];
  }
  fail(Code::NoHead, "no dense or 1x1 convolution layer leads to the output");
}

void replace_head(Model& model, const Entry& entry, Index classes, std::uint64_t seed) {
  const std::vector<TensorRef> signed_weights = declare_signed_weights(model);
  HeadSurgery(model, entry, classes, seed).run();
  redeclare_unsigned(model, signed_weights);
}

}  // namespace circlet
