#include "edit/last_layers.h"

#include <numeric>

#include "edit/operands.h"
#include "edit/rewriting.h"
#include "edit/tail.h"
#include "model/producers.h"
#include "ops/operator.h"

namespace circlet {
namespace {

// The end of the model, ahead of the conversions to the output's type, where new operators compute as the others do.
class ModelEnd {
 public:
  ModelEnd(Model& model, const Entry& entry)
      : model_(model),
        subgraph_(model.subgraphs[entry.subgraph]),
        position_(static_cast<int>(subgraph_.operators.size())),
        results_{entry.outputs[0].tensor} {
    const std::vector<int> producers = find_producers(subgraph_);
    for (int op = producers[results_.back()]; op >= 0; op = producers[results_.back()]) {
      if (!quantization_facts(model, subgraph_.operators[op]).changes_precision()) break;
      position_ = op;
      results_.push_back(subgraph_.operators[op].inputs[0]);
    }
  }

  const Tensor& result() const { return subgraph_.tensors[results_.back()]; }

  int add_constant(std::string_view name, TensorType type, const Shape& shape, std::vector<std::byte> bytes = {}) {
    bytes.resize(element_count(shape) * bits_per_element(type) / 8);
    return append_tensor(subgraph_, {.name = fmt::format("new_head/{}", name),
                                     .type = type,
                                     .shape = shape,
                                     .buffer = add_buffer(model_, Bytes(std::move(bytes)))});
  }

  // What was the result becomes a new tensor of this name, which the operator reads first.
  void append(std::string_view type, std::string_view operand_name, std::vector<int> constants, Options options,
              const Shape& shape) {
    Tensor operand = result();
    operand.name = fmt::format("new_head/{}", operand_name);
    operand.buffer = add_buffer(model_);
    const int former = append_tensor(subgraph_, std::move(operand));
    for (int index = 0; index < std::ssize(subgraph_.operators); ++index) {
      if (index == position_) continue;
      std::ranges::replace(subgraph_.operators[index].inputs, results_.back(), former);
      std::ranges::replace(subgraph_.operators[index].outputs, results_.back(), former);
    }
    constants.insert(constants.begin(), former);
    subgraph_.operators.insert(subgraph_.operators.begin() + position_++,
                               {.code = builtin_code_for(model_, type, result().type),
                                .inputs = std::move(constants),
                                .outputs = {results_.back()},
                                .options = std::move(options)});
    for (const int index : results_) {
      Tensor& tensor = subgraph_.tensors[index];
      if (!tensor.shape_signature.empty()) tensor.shape_signature.resize(shape.size(), 1);
      reshape_tensor(tensor, shape);
    }
  }

 private:
  Model& model_;
  Subgraph& subgraph_;
  int position_;              // where the next operator goes
  std::vector<int> results_;  // the output, and back through the conversions
};

void append_mean_of_positions(ModelEnd& end) {
  const Shape shape = end.result().shape;
  std::vector<std::int64_t> axes(shape.size() - 2);
  std::iota(axes.begin(), axes.end(), 1);
  std::vector<std::byte> bytes(axes.size() * sizeof(std::int32_t));
  encode(TensorType::Int32, axes, bytes.data());
  end.append("MEAN", "features", {end.add_constant("axes", TensorType::Int32, {std::ssize(axes)}, std::move(bytes))},
             {"ReducerOptions"}, {shape.front(), shape.back()});
}

Options options_of(Ending ending) {
  if (ending != Ending::Softmax) return {};
  Options options{"SoftmaxOptions"};
  options.fields.emplace_back("beta", 1.0);
  return options;
}

// The specification fixes the scale of a probability.
void give_probability_scale(Tensor& tensor) {
  if (!tensor.quantized()) return;
  const CodeRange codes = code_range(tensor.type);
  const Index zero_point = bits_per_element(tensor.type) > 8 ? 0 : codes.least;
  set_qparams(tensor,
              std::array{QuantParams{1.0F / static_cast<float>(codes.most - zero_point + 1), zero_point, codes}});
}

void remove_ending(Subgraph& subgraph, const Tail& tail) {
  const Operator ending = subgraph.operators[tail.ending];
  subgraph.operators.erase(subgraph.operators.begin() + tail.ending);
  for (Operator& op : subgraph.operators) {
    std::ranges::replace(op.inputs, ending.inputs[0], ending.outputs[0]);
    std::ranges::replace(op.outputs, ending.inputs[0], ending.outputs[0]);
  }
}

}  // namespace

Ending ending_of(const Model& model, const Entry& entry) {
  const int ending = find_ending(model, entry);
  if (ending < 0) return Ending::Nothing;
  const std::string& type = model.type_of(model.subgraphs[entry.subgraph].operators[ending]);
  return type == "SOFTMAX" ? Ending::Softmax : type == "LOGISTIC" ? Ending::Logistic : Ending::Nothing;
}

void append_dense_layer(Model& model, const Entry& entry) {
  ModelEnd end(model, entry);
  const Shape shape = end.result().shape;
  const Index batch = shape.size() > 1 ? shape.front() : 1, features = shape.back();
  if (element_count(shape) > batch * features) append_mean_of_positions(end);

  const TensorType type = end.result().type;
  const bool is_quantized = end.result().quantized();
  const TensorType weights_type = type == TensorType::Int16 ? TensorType::Int8 : type;
  const int weights = end.add_constant("weights", weights_type, {2, features});
  if (is_quantized) {
    const Index middle = type == TensorType::UInt8 ? 128 : 0;
    model.subgraphs[entry.subgraph].tensors[weights].quantization = Quantization{.scale = {1}, .zero_point = {middle}};
  }
  end.append("FULLY_CONNECTED", "embedding", {weights, -1}, {"FullyConnectedOptions"}, {batch, 2});
}

void set_ending(Model& model, const Entry& entry, Ending ending) {
  Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const Tail old = read_tail(model, entry);
  if (ending == Ending::Nothing) {
    if (old.ending < 0) return;
    if (std::ranges::count(subgraph.outputs, subgraph.operators[old.ending].inputs[0]) > 0) {
      fail(Code::NoHead, "a head of values cannot drop {}, whose operand is an output too; train that one with @output",
           operator_label(model, entry.subgraph, old.ending));
    }
    return remove_ending(subgraph, old);
  }

  const std::string_view type = ending == Ending::Softmax ? "SOFTMAX" : "LOGISTIC";
  if (old.ending < 0) {
    ModelEnd end(model, entry);
    end.append(type, "logits", {}, options_of(ending), Shape(end.result().shape));
  } else {
    Operator& op = subgraph.operators[old.ending];
    op.options = options_of(ending);
    if (model.type_of(op) == type) return;
    op.code = builtin_code_for(model, type, subgraph.tensors[op.outputs[0]].type);
  }
  Tail now = read_tail(model, entry);
  now.after.push_back(now.ending);
  for (const int op : now.after) give_probability_scale(subgraph.tensors[subgraph.operators[op].outputs[0]]);
}

}  // namespace circlet
