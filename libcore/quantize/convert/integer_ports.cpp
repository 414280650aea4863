#include "quantize/convert/integer_ports.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "edit/fold_preprocessing.h"
#include "model/drop_unused.h"
#include "quantize/convert/conversion_operator.h"
#include "quantize/convert/integer_params.h"

namespace circlet {
namespace {

// A port keeps its tensor, which changes its type. What still needs the old type gets a copy of it.
class PortQuantizer {
 public:
  PortQuantizer(Model& model, int index, TensorType activations)
      : model_(model), graph_(model.subgraphs[index]), operators_(graph_.operators), activations_(activations) {}

  void quantize_input(int port, kernels::Extremes range) {
    const auto reader = std::ranges::find_if(operators_, [&](const Operator& op) { return reads(op, port); });
    if (count_readers(port) == 1 && is(*reader, "QUANTIZE")) return absorb(reader, reader->outputs[0], port);
    const int floats = copy_of(port, "float");
    retype(port, activations_, activation_qparams(range, activations_));
    for (Operator& op : operators_) {
      if (!is(op, "QUANTIZE")) std::ranges::replace(op.inputs, port, floats);
    }
    if (count_readers(floats) > 0) operators_.insert(operators_.begin(), convert(port, floats));
  }

  void quantize_output(int port, kernels::Extremes range) {
    QuantParams qparams = activation_qparams(range, activations_);
    const auto writer = writer_of(port);
    if (writer != operators_.end() && is(*writer, "DEQUANTIZE") &&
        graph_.tensors[writer->inputs[0]].type == activations_) {
      const int codes = writer->inputs[0];
      if (count_readers(port) == 0) return absorb(writer, codes, port);
      qparams = *qparams_of(graph_.tensors[codes]);
    }
    const int floats = detach(port, "float");
    retype(port, activations_, qparams);
    operators_.push_back(convert(floats, port));
  }

  // As TFLite's converter does: a QUANTIZE moves the zero point, since kernels compute in INT8.
  void make_unsigned(int port) {
    const bool is_input = std::ranges::count(graph_.inputs, port) > 0;
    const int codes = detach(port, "int8");
    const QuantParams qparams = *qparams_of(graph_.tensors[port]);
    retype(port, TensorType::UInt8, {qparams.scale, qparams.zero_point + 128, code_range(TensorType::UInt8)});
    if (is_input) {
      operators_.insert(operators_.begin(), convert(port, codes));
    } else {
      operators_.push_back(convert(codes, port));
    }
  }

  bool is_computed(int tensor) { return writer_of(tensor) != operators_.end(); }

 private:
  using Place = std::vector<Operator>::iterator;

  static bool reads(const Operator& op, int tensor) { return std::ranges::count(op.inputs, tensor) > 0; }
  bool is(const Operator& op, std::string_view type) const { return model_.type_of(op) == type; }
  Index count_readers(int tensor) const {
    return std::ranges::count_if(operators_, [&](const Operator& op) { return reads(op, tensor); });
  }
  Place writer_of(int tensor) {
    return std::ranges::find_if(operators_,
                                [&](const Operator& op) { return std::ranges::count(op.outputs, tensor) > 0; });
  }
  Operator convert(int from, int to) { return conversion_operator(model_, graph_, from, to); }

  void retype(int tensor, TensorType type, const QuantParams& qparams) {
    graph_.tensors[tensor].type = type;
    graph_.tensors[tensor].quantization = Quantization{};
    set_qparams(graph_.tensors[tensor], {&qparams, 1});
  }

  void replace_operand(int from, int to) {
    for (Operator& op : operators_) {
      std::ranges::replace(op.inputs, from, to);
      std::ranges::replace(op.outputs, from, to);
    }
  }

  // Drops the conversion between a port and its codes, whose place the port takes.
  void absorb(Place conversion, int codes, int port) {
    operators_.erase(conversion);
    retype(port, activations_, *qparams_of(graph_.tensors[codes]));
    replace_operand(codes, port);
  }

  int copy_of(int port, std::string_view suffix) {
    Tensor copy = graph_.tensors[port];
    copy.name += fmt::format("_{}", suffix);
    copy.name_absent = false;
    return append_tensor(graph_, std::move(copy));
  }

  int detach(int port, std::string_view suffix) {
    const int copy = copy_of(port, suffix);
    replace_operand(port, copy);
    return copy;
  }

  Model& model_;
  Subgraph& graph_;
  std::vector<Operator>& operators_;
  TensorType activations_;
};

// Those that are no QUANTIZE or DEQUANTIZE, the last one first.
std::vector<int> computing_operators(const Model& model, int subgraph) {
  const std::vector<Operator>& operators = model.subgraphs[subgraph].operators;
  std::vector<int> found;
  for (int op = static_cast<int>(operators.size()); op-- > 0;) {
    if (!quantization_facts(model, operators[op]).changes_precision()) found.push_back(op);
  }
  return found;
}

// For a rewrite that added or dropped conversions anywhere, and added other operators only at the start.
void follow_rewrite(IntegerSummary& summary, const Model& before, const Model& after) {
  const std::vector<int> old_places = computing_operators(before, summary.subgraph),
                         new_places = computing_operators(after, summary.subgraph);
  std::vector<int> moved(before.subgraphs[summary.subgraph].operators.size());
  std::iota(moved.begin(), moved.end(), 0);
  for (std::size_t i = 0; i < old_places.size(); ++i) moved[old_places[i]] = new_places[i];
  for (IntegerSummary::FloatOperator& op : summary.float_operators) op.index = moved[op.index];

  const Subgraph& subgraph = after.subgraphs[summary.subgraph];
  summary.ports.clear();
  for (const bool is_input : {true, false}) {
    for (const int port : is_input ? subgraph.inputs : subgraph.outputs) {
      const Tensor& tensor = subgraph.tensors[port];
      if (const auto qparams = qparams_of(tensor))
        summary.ports.push_back({is_input, tensor.name, tensor.type, *qparams});
    }
  }
}

}  // namespace

void quantize_ports(Model& model, IntegerSummary& summary, TensorType type, const Warn& warn) {
  const Model before = model;
  const Subgraph& subgraph = model.subgraphs[summary.subgraph];
  PortQuantizer quantizer(model, summary.subgraph, type == TensorType::UInt8 ? TensorType::Int8 : type);
  std::vector<int> changed;
  for (const bool is_input : {true, false}) {
    const std::vector<int>& ports = is_input ? subgraph.inputs : subgraph.outputs;
    for (std::size_t position = 0; position < ports.size(); ++position) {
      const int port = ports[position];
      if (subgraph.tensors[port].type != TensorType::Float32) continue;
      const kernels::Extremes range = (is_input ? summary.input_ranges : summary.output_ranges)[position];
      if (range.empty() || !std::isfinite(range.high - range.low) || (!is_input && !quantizer.is_computed(port))) {
        warn({.code = Code::WrongPrecision,
              .message = fmt::format("the {} '{}' stays FLOAT32, since calibration found no finite range for it",
                                     is_input ? "input" : "output", subgraph.tensors[port].name),
              .severity = Severity::Warning});
        continue;
      }
      is_input ? quantizer.quantize_input(port, range) : quantizer.quantize_output(port, range);
      changed.push_back(port);
    }
  }
  if (type == TensorType::UInt8) {
    for (const int port : changed) quantizer.make_unsigned(port);
  }
  drop_unused_tensors(model, summary.subgraph);
  finish_rewrite(model, count_buffer_users(before), warn);
  follow_rewrite(summary, before, model);
}

void take_plain_pixels(Model& model, IntegerSummary& summary, const Warn& warn) {
  if (summary.subgraph != 0) return;
  const Model before = model;
  fold_preprocessing(model, warn);
  follow_rewrite(summary, before, model);
}

}  // namespace circlet
