#include "ops/operator.h"

#include <algorithm>
#include <cctype>

#include "base/limits.h"
#include "model/adapted_layer.h"
#include "ops/checks.h"

namespace circlet {
namespace {

void require_count(int count, Arity arity, std::string_view what) {
  if (count >= arity.least && count <= arity.most) return;
  const std::string expected = arity.least == arity.most  ? fmt::format("{}", arity.least)
                               : arity.most == Arity::any ? fmt::format("{} or more", arity.least)
                                                          : fmt::format("{} to {}", arity.least, arity.most);
  fail(Code::OperandCount, "the number of {} is {}; expected {}", what, count, expected);
}

// The operators whose options table is not named after them.
constexpr std::pair<std::string_view, std::string_view> other_table_names[] = {
    {"AVERAGE_POOL_2D", "Pool2DOptions"},
    {"MAX_POOL_2D", "Pool2DOptions"},
    {"L2_POOL_2D", "Pool2DOptions"},
    {"MEAN", "ReducerOptions"},
    {"SUM", "ReducerOptions"},
    {"REDUCE_", "ReducerOptions"},
    {"L2_NORMALIZATION", "L2NormOptions"},
    {"CONV_3D_TRANSPOSE", "Conv3DOptions"},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", "SequenceRNNOptions"},
    {"RANDOM_", "RandomOptions"},
    {"MULTINOMIAL", "RandomOptions"}};

bool is_table_of(std::string_view table, std::string_view type) {
  std::string name = std::string(type) + "OPTIONS";
  std::erase(name, '_');
  return std::ranges::equal(table, name, {}, [](unsigned char letter) { return std::toupper(letter); }) ||
         std::ranges::any_of(other_table_names,
                             [&](const auto& other) { return type.starts_with(other.first) && table == other.second; });
}

}  // namespace

std::string Operand::label() const {
  const std::string name = tensor.name.empty() ? "" : fmt::format(" ('{}')", tensor.name);
  return fmt::format("{} {}{}", is_output ? "output" : "input", position, name);
}

Op::Op(const Model& model, int subgraph, int index, std::span<const Shape> tensor_shapes)
    : model_(model),
      subgraph_(model.subgraphs[subgraph]),
      op_(subgraph_.operators[index]),
      shapes_(tensor_shapes),
      inferred_(op_.outputs.size()) {}

Operand Op::input(int position) const {
  require(has_input(position), Code::OperandCount, "input {} is absent, but it is not optional", position);
  return {subgraph_.tensors[op_.inputs[position]], shapes_[op_.inputs[position]], false, position};
}

const Tensor* Op::intermediate(int position) const {
  const int tensor = position < std::ssize(op_.intermediates) ? op_.intermediates[position] : -1;
  return tensor >= 0 && tensor < std::ssize(subgraph_.tensors) ? &subgraph_.tensors[tensor] : nullptr;
}

Operand Op::output(int position) const {
  require(position < output_count() && op_.outputs[position] >= 0, Code::OperandCount, "output {} is absent", position);
  const Tensor& tensor = subgraph_.tensors[op_.outputs[position]];
  return {tensor, tensor.shape, true, position};
}

std::optional<Shape> Op::try_constant(int position) const {
  const Operand operand = input(position);
  const Bytes data = model_.data_of(operand.tensor);
  if (operand.count() == 0) return Shape{};
  const bool is_dense = !operand.tensor.sparsity && operand.tensor.compression == 0;
  if (data.empty() || !is_dense || !is_numeric(operand.type())) return std::nullopt;
  Shape values(element_count(operand.tensor.shape));
  decode(operand.type(), data.data(), std::span(values));
  return values;
}

Shape Op::constant(int position) const {
  std::optional<Shape> values = try_constant(position);
  if (!values) throw ShapeDependsOnData{position};
  return std::move(*values);
}

void Op::set_shape(Shape shape, int position) {
  require(std::ssize(shape) <= limits::rank, Code::LimitExceeded, "output {} has rank {}; the limit is {}", position,
          shape.size(), limits::rank);
  if (std::ranges::any_of(shape, [](Index size) { return size < 0; })) {
    fail(Code::ShapeMismatch, "output {} would have the shape {}", position, to_string(shape));
  }
  // An empty tensor is held to the limit too, so that no later product of dimensions overflows.
  Shape nonzero = shape;
  std::ranges::replace(nonzero, 0, 1);
  if (element_count(nonzero) > limits::tensor_elements) {
    fail(Code::LimitExceeded, "output {} of shape {} is past the limit of {} elements", position, to_string(shape),
         limits::tensor_elements);
  }
  inferred_[position] = std::move(shape);
}

void Op::add_macs(const Shape& factors) {
  macs_ += std::min(element_count(factors), std::numeric_limits<Index>::max() - macs_);
}

std::vector<Value> Lowering::values() const {
  std::vector<Value> all(input_count());
  for (int position = 0; position < input_count(); ++position) all[position] = value(position);
  return all;
}

void configure(const OperatorDefinition& definition, Op& op) {
  const bool is_adapted = adapted_layer::has_adapter(op.file_operator());
  require_count(is_adapted ? adapted_layer::own_inputs : op.input_count(), definition.inputs, "inputs");
  require_count(op.output_count(), definition.outputs, "outputs");
  if (definition.custom.read_options != nullptr) {
    op.set_custom_options(definition.custom.read_options(op.file_operator().custom_options));
    return definition.configure(op);
  }
  if (!definition.options.empty() && op.options().table != definition.options) {
    fail(Code::MissingOptions, "it has {}; expected {}", op.options().table.empty() ? "no options" : op.options().table,
         definition.options);
  }
  // Runtimes ignore such a table, so its values would mean one thing there and another here.
  if (!op.options().fields.empty() && !is_table_of(op.options().table, definition.type)) {
    fail(Code::MissingOptions, "it has {}, which belong to another operator; expected its own or none",
         op.options().table);
  }
  definition.configure(op);
}

}  // namespace circlet
