// How an operator of the file formats is declared: a configure check that also gives its output shapes, and a
// lowering to primitives, which brings its kernels and its gradient with it.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "graph/graph.h"
#include "graph/input_set.h"
#include "model/model.h"
#include "quantize/scheme/quantization_facts.h"

namespace circlet {

// An input or output, as a configure check sees it.
struct Operand {
  const Tensor& tensor;
  const Shape& shape;  // an input's inferred shape, or an output's declared one
  bool is_output = false;
  int position = 0;

  TensorType type() const { return tensor.type; }
  int rank() const { return static_cast<int>(shape.size()); }
  Index count() const { return element_count(shape); }
  std::string label() const;  // "input 1 ('conv/kernel')"
};

// Thrown by Op::constant(): the output's shape cannot be known before the model runs.
struct ShapeDependsOnData {
  int input = 0;
};

// One operator of a file, with what is known of its inputs. Its checks throw Error, and the caller adds the place.
class Op {
 public:
  Op(const Model& model, int subgraph, int index, std::span<const Shape> tensor_shapes);
  virtual ~Op() = default;

  const Model& model() const { return model_; }
  const Operator& file_operator() const { return op_; }
  const Options& options() const { return custom_options_ ? *custom_options_ : op_.options; }
  void set_custom_options(Options options) { custom_options_ = std::move(options); }
  int input_count() const { return static_cast<int>(op_.inputs.size()); }
  int output_count() const { return static_cast<int>(op_.outputs.size()); }
  bool has_input(int position) const { return position < input_count() && op_.inputs[position] >= 0; }
  // Throws if it is absent.
  Operand input(int position) const;
  Operand output(int position = 0) const;
  // One of the tensors that only carry a kernel's inner scales. Null if it is absent.
  const Tensor* intermediate(int position) const;

  // The elements of an integer input that acts as an option: a shape, an axis, paddings.
  Shape constant(int position) const;
  // Nothing unless the input is known before the model runs.
  virtual std::optional<Shape> try_constant(int position) const;

  // An output that is given no shape has one that depends on the data.
  void set_shape(Shape shape, int position = 0);
  const std::optional<Shape>& inferred_shape(int position) const { return inferred_[position]; }

  // Multiply-adds of its convolutions and matrix products: the product of the factors.
  void add_macs(const Shape& factors);
  Index macs() const { return macs_; }

 private:
  const Model& model_;
  const Subgraph& subgraph_;
  const Operator& op_;
  std::span<const Shape> shapes_;
  std::vector<std::optional<Shape>> inferred_;
  std::optional<Options> custom_options_;
  Index macs_ = 0;
};

// An operator that has passed its configure check and is being turned into nodes.
class Lowering : public Op {
 public:
  using Op::Op;

  virtual Graph& graph() const = 0;
  virtual Value value(int position) const = 0;
  // The value has the output's number of elements, and is given its shape.
  virtual void set(Value value, int position = 0) = 0;
  // The elements of a constant value, computed now.
  virtual std::vector<float> folded(Value value) const = 0;
  // Inlines a subgraph, and returns its outputs.
  virtual std::vector<Value> call(int subgraph, std::span<const Value> arguments) = 0;
  // The same for the samples where a bool holds. For the others the outputs mean nothing, and must get no gradient.
  virtual std::vector<Value> call_where(Value condition, int subgraph, std::span<const Value> arguments) = 0;

  // Leaves a value in an input that is a variable tensor, for later operators and calls. Any other input stays as it
  // is.
  virtual void set_state(Value value, int position) = 0;
  // For the operators of resource variables. A handle is an integer constant, and their input 0.
  virtual Value variable_handle() = 0;
  virtual Value read_variable() = 0;
  virtual void assign_variable(int position) = 0;
  // Inlines a subgraph, unless that has been done. What it assigns is the first state.
  virtual void initialize(int subgraph) = 0;

  Value optional_value(int position) const { return has_input(position) ? value(position) : Value{}; }
  std::vector<Value> values() const;
  const Shape& output_shape(int position = 0) const { return *inferred_shape(position); }
};

// The lowering of an operator that passes its first input on.
inline void lower_as_input(Lowering& op) { op.set(op.value(0)); }

struct Arity {
  static constexpr int any = std::numeric_limits<int>::max();
  constexpr Arity(int exactly) : least(exactly), most(exactly) {}  // NOLINT(google-explicit-constructor)
  constexpr Arity(int at_least, int at_most) : least(at_least), most(at_most) {}
  int least, most;
};

// How an operator is lowered if some operand is complex.
enum class OnComplex {
  Refused,
  ByParts,  // twice: for the real parts, and for the imaginary ones. That suits whatever is linear.
  Whole,    // once, with values as in primitives/complex.h
};

// What a custom operator declares. Its definition's `type` is its custom code.
struct CustomForm {
  Options (*read_options)(const Bytes&) = nullptr;  // null for a builtin operator
  int version = 0;                                  // the only one that the definition is for; 0 for any
};

struct OperatorDefinition {
  std::string_view type;
  Arity inputs = 1;
  Arity outputs = 1;
  std::string_view options;  // the table that it cannot do without, if any
  CustomForm custom;
  void (*configure)(Op&) = nullptr;
  void (*lower)(Lowering&) = nullptr;        // null if the operator can only be checked
  Code refusal = Code::UnsupportedOperator;  // the error that running it then gives

  // The inputs that train where they are float constants.
  InputSet parameters;
  // Narrows that to a vector beside an operand that depends on some parameter: a scale or an offset.
  bool only_vector_parameters = false;
  // Those of the parameters that are added to the result, and so train at the rank `bias`.
  InputSet biases;
  // The axis of input 1 that runs over the output units, if the ranks `upper` and `lower` can halve it.
  int units_axis = -1;
  // If it only picks and formats a model's results: the inputs that hold them, on which the model is trained.
  InputSet post_processes;

  // For docs/operators.md: whether a gradient flows through it, and which valid forms of it cannot run.
  bool has_gradient = true;
  std::string_view limits;

  QuantizationFacts quantization;
  OnComplex on_complex = OnComplex::Refused;
};

// Null for an operator that circlet has no rule for.
const OperatorDefinition* find_operator(const OperatorCode& code);
inline const OperatorDefinition* find_operator(const Model& model, const Operator& op) {
  return find_operator(model.operator_codes[op.code]);
}
// By a builtin operator's type, or a custom one's code.
const OperatorDefinition* find_operator(std::string_view type);
// Such an operator has the default ones.
const QuantizationFacts& quantization_facts(std::string_view type);
const QuantizationFacts& quantization_facts(const Model& model, const Operator& op);
inline const QuantizationFacts& quantization_facts(const Op& op) {
  return quantization_facts(op.model(), op.file_operator());
}

// Operand counts, the options table, and then the operator's own check.
void configure(const OperatorDefinition& definition, Op& op);

}  // namespace circlet
