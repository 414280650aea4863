#include "quantize/convert/to_float32.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string_view>

#include "base/one_of.h"
#include "edit/rewriting.h"
#include "format/flatbuffer/operator_versions.h"
#include "model/calls.h"
#include "model/drop_unused.h"
#include "model/model.h"
#include "model/state_map.h"
#include "ops/operator.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/dropped_clamp.h"
#include "quantize/simulate/normalize.h"
#include "quantize/simulate/shared_weights.h"
#include "select/parameters.h"

namespace circlet {
namespace {

int float_version(const Model& model, const Subgraph& subgraph, const Operator& op) {
  const OperatorCode& code = model.operator_codes[op.code];
  const QuantizationFacts& facts = quantization_facts(code.type);
  if (facts.float_version != nullptr) return facts.float_version(subgraph, op);
  // A version past int8's may be there for another reason, and takes floats as well.
  if (!facts.int8 || code.version > facts.int8->version) return code.version;
  return tflite_operator_version({.type = code.type});
}

// Why it cannot take floats in their place; empty if it can.
std::string_view float_obstacle(const Model& model, const Operator& op) {
  const OperatorCode& code = model.operator_codes[op.code];
  if (code.type == "CUSTOM" && find_operator(code) == nullptr) {
    return "its code is not in the file, and may not take floats";
  }
  if (quantization_facts(code.type).recoding == Recoding::Cast)
    return "it takes a quantized tensor's codes for plain integers";
  return op.options.flag("weights_format") ? "its weights are shuffled" : "";
}

// Clears what only quantized kernels read, and lowers the version to what floats need.
void adopt_float_form(Model& model, const Subgraph& subgraph, Operator& op) {
  std::erase_if(op.options.fields, [](const Options::Field& field) {
    return is_one_of(field.name, {"asymmetric_quantize_inputs", "quantized_bias_type"});
  });
  op.intermediates.clear();  // they only carry scales
  const int version = float_version(model, subgraph, op);
  const OperatorCode code = model.operator_codes[op.code];
  if (version != code.version) op.code = builtin_code(model, code.type, version);
}

bool is_half(const Tensor& tensor) { return tensor.type == TensorType::Float16 || tensor.type == TensorType::BFloat16; }
bool holds_narrow_codes(const Tensor& tensor) { return holds_codes(tensor) && is_coarse(tensor.type); }

// By tensor. Some writers give shapes and indexes a scale too, so a wide integer counts only as a bias or a sum. A CAST
// takes codes for the integers that they are, so a tensor that nothing else touches stays as it is.
std::vector<bool> find_reduced_tensors(const Model& model, const Subgraph& subgraph) {
  std::vector<bool> reduced, is_cast(subgraph.tensors.size()), is_computed_with(subgraph.tensors.size());
  for (const Tensor& tensor : subgraph.tensors) reduced.push_back(is_half(tensor) || holds_narrow_codes(tensor));
  for (const Operator& op : subgraph.operators) {
    const OperatorDefinition* definition = find_operator(model, op);
    const QuantizationFacts& facts = quantization_facts(model, op);
    const bool is_layer = definition != nullptr && !definition->parameters.empty() &&
                          std::ranges::any_of(op.inputs, [&](int input) { return input >= 0 && reduced[input]; });
    const auto visit = [&](int tensor, bool is_real) {
      if (tensor < 0 || !holds_codes(subgraph.tensors[tensor])) return;
      (facts.recoding == Recoding::Cast ? is_cast : is_computed_with)[tensor] = true;
      if (is_real || facts.changes_precision()) reduced[tensor] = true;
    };
    for (std::size_t position = 0; position < op.inputs.size(); ++position) {
      visit(op.inputs[position], is_layer && definition->parameters.contains(position));
    }
    for (const int output : op.outputs) visit(output, is_layer);
  }
  for (std::size_t tensor = 0; tensor < reduced.size(); ++tensor) {
    if (is_cast[tensor] && !is_computed_with[tensor]) reduced[tensor] = false;
  }
  return reduced;
}

// A variable holds codes, so a constant that is assigned to it stands for what its readers' scale says.
void give_first_states_their_scales(Model& model) {
  const StateMap state(model);
  for (const auto& [variable, accesses] : state.accesses()) {
    const auto reader = std::ranges::find(accesses, false, &StateMap::Access::assigns);
    if (reader == accesses.end()) continue;
    const Tensor read = model.subgraphs[reader->subgraph].tensors[reader->tensor];
    for (const StateMap::Access& access : accesses) {
      Subgraph& subgraph = model.subgraphs[access.subgraph];
      Tensor first = subgraph.tensors[access.tensor];
      if (!access.assigns || model.data_of(first).empty() || first.type != read.type) continue;
      if (!qparams_of(read) || qparams_of(first) == qparams_of(read)) continue;
      first.quantization = read.quantization;
      subgraph.operators[access.op].inputs[1] = append_tensor(subgraph, std::move(first));
    }
  }
}

// A bias that is passed to a subgraph shows what it is only there.
std::vector<bool> with_passed_parameters(const Model& model, int index, std::vector<bool> reduced) {
  const Subgraph& subgraph = model.subgraphs[index];
  const auto passes_codes = [&](const Operator& op) {
    return !calls_of(op).empty() && std::ranges::any_of(op.inputs, [&](int input) {
      return input >= 0 && !reduced[input] && subgraph.tensors[input].quantized();
    });
  };
  if (std::ranges::none_of(subgraph.operators, passes_codes)) return reduced;
  for (const ConstantUse& use : find_constant_uses(model, index)) {
    if (use.subgraph != index || !use.is_parameter || calls_of(subgraph.operators[use.op]).empty()) continue;
    if (subgraph.tensors[use.tensor].quantized()) reduced[use.tensor] = true;
  }
  return reduced;
}

class SubgraphWidener {
 public:
  // The float32 buffer for each stored one, by what else decides its values.
  using Buffers =
      std::map<std::tuple<std::uint32_t, TensorType, Shape, std::vector<float>, std::vector<std::int64_t>, int>, int>;

  SubgraphWidener(Model& model, int index)
      : model_(model),
        index_(index),
        subgraph_(model.subgraphs[index]),
        reduced_(with_passed_parameters(model, index, find_reduced_tensors(model, subgraph_))) {}

  bool has_work() const { return std::ranges::count(reduced_, true) > 0; }

  void widen(Buffers& buffers, Float32Summary& summary) {
    if (std::ranges::count(entry_subgraphs(model_), index_) > 0) list_changed_ports(summary);
    for (int op = 0; op < std::ssize(subgraph_.operators); ++op) {
      if (!touches(subgraph_.operators[op], [&](int tensor) { return is_quantized(tensor); })) continue;
      require_float_form(op);
      summary.restored_activations += restore_dropped_clamp(model_, subgraph_, subgraph_.operators[op]) ? 1 : 0;
      adopt_float_form(model_, subgraph_, subgraph_.operators[op]);
    }
    remove_conversions();
    widen_tensors(buffers);
    drop_unused_tensors(model_, index_);
  }

 private:
  bool is_quantized(int tensor) const { return reduced_[tensor] && !is_half(subgraph_.tensors[tensor]); }

  template <class Test>
  static bool touches(const Operator& op, Test test) {
    const auto passes = [&](int tensor) { return tensor >= 0 && test(tensor); };
    return std::ranges::any_of(op.inputs, passes) || std::ranges::any_of(op.outputs, passes);
  }

  void list_changed_ports(Float32Summary& summary) const {
    for (const std::vector<int>* ports : {&subgraph_.inputs, &subgraph_.outputs}) {
      for (const int port : *ports) {
        const Tensor& tensor = subgraph_.tensors[port];
        if (!reduced_[port]) continue;
        summary.changed_ports.push_back(
            {index_, ports == &subgraph_.inputs, tensor.name, tensor.type, qparams_of(tensor)});
      }
    }
  }

  void require_float_form(int op) const {
    const std::string_view obstacle = float_obstacle(model_, subgraph_.operators[op]);
    if (obstacle.empty()) return;
    throw Error(Code::NoFloatForm,
                fmt::format("{}: cannot dequantize it, since {}", operator_label(model_, index_, op), obstacle),
                {index_, op});
  }

  // The readers of each one's result read its operand instead, which also takes over an output's name.
  void remove_conversions() {
    std::vector<int> replacement(subgraph_.tensors.size());
    std::iota(replacement.begin(), replacement.end(), 0);
    std::vector<bool> kept, may_become_output(replacement.size());
    const auto is_output = [&](int tensor) { return std::ranges::count(subgraph_.outputs, tensor) > 0; };
    for (Operator& op : subgraph_.operators) {
      kept.push_back(true);
      if (quantization_facts(model_, op).changes_precision()) {
        const int from = replacement[op.inputs[0]], to = op.outputs[0];
        if (!is_output(to) || may_become_output[from]) {
          kept.back() = false;
          replacement[to] = from;
          if (is_output(to)) {
            subgraph_.tensors[from].name = subgraph_.tensors[to].name;
            may_become_output[from] = false;
          }
          continue;
        }
        // An output cannot be an input, a constant or another output, and a CAST between floats copies.
        op = {builtin_code(model_, "CAST", 1), op.inputs, op.outputs};
      }
      for (const int output : op.outputs) {
        if (output >= 0) may_become_output[output] = !is_output(output);
      }
    }
    keep_operators(subgraph_, kept);
    redirect_tensors(model_, index_, replacement);
  }

  void widen_tensors(Buffers& buffers) {
    std::vector<bool> is_read_directly(reduced_.size());
    for (const Operator& op : subgraph_.operators) {
      if (quantization_facts(model_, op).recoding == Recoding::Densify) continue;
      for (const int input : op.inputs) {
        if (input >= 0) is_read_directly[input] = true;
      }
    }
    // Blockwise scales are tensors too, so all are read as they were.
    const Subgraph stored = subgraph_;
    for (std::size_t index = 0; index < reduced_.size(); ++index) {
      Tensor& tensor = subgraph_.tensors[index];
      const bool is_constant = !model_.data_of(tensor).empty();
      const bool is_unread = is_constant && !is_read_directly[index] && !tensor.sparsity &&
                             std::ranges::count(subgraph_.outputs, index) == 0;
      if (!reduced_[index] || is_unread) continue;
      // The float kernels take other sparse layouts than the quantized ones do.
      if (is_constant) tensor.buffer = float_buffer(stored, stored.tensors[index], !is_read_directly[index], buffers);
      if (is_read_directly[index]) tensor.sparsity.reset();
      tensor.type = TensorType::Float32;
      tensor.quantization.reset();
    }
  }

  std::uint32_t float_buffer(const Subgraph& stored, const Tensor& tensor, bool stays_sparse, Buffers& buffers) {
    const auto decode = [&] {
      return add_buffer(model_, Bytes(tensor.sparsity && stays_sparse ? real_elements(model_, tensor)
                                                                      : dense_reals(model_, stored, tensor)));
    };
    const Quantization q = tensor.quantization.value_or(Quantization{});
    if (tensor.sparsity || !q.details.table.empty()) return decode();
    const auto [shared, is_new] =
        buffers.try_emplace({tensor.buffer, tensor.type, tensor.shape, q.scale, q.zero_point, q.quantized_dimension});
    if (is_new) shared->second = static_cast<int>(decode());
    return shared->second;
  }

  Model& model_;
  int index_;
  Subgraph& subgraph_;
  std::vector<bool> reduced_;
};

}  // namespace

Float32Summary dequantize(Model& model, const Warn& warn) {
  const std::vector<int> users_before = count_buffer_users(model);
  normalize_quantization(model);
  give_first_states_their_scales(model);
  Float32Summary summary;
  SubgraphWidener::Buffers buffers;
  bool has_changed = false;
  for (int index = 0; index < std::ssize(model.subgraphs); ++index) {
    SubgraphWidener widener(model, index);
    if (!widener.has_work()) continue;
    widener.widen(buffers, summary);
    has_changed = true;
  }
  if (!has_changed) fail(Code::WrongPrecision, "expected quantized or float16 tensors to dequantize, found none");
  finish_rewrite(model, users_before, warn);
  return summary;
}

}  // namespace circlet
