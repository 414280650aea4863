#include "compile/runnable.h"

#include <algorithm>
#include <map>
#include <string>

#include "base/one_of.h"
#include "compile/check_operators.h"
#include "model/calls.h"
#include "model/state_map.h"
#include "ops/checks.h"
#include "ops/operator.h"
#include "quantize/scheme/block_scales.h"

namespace circlet {
namespace {

// The tensor, or one with its scales, if that lies in a file that could not be read.
const Tensor* unread_part(const Subgraph& subgraph, const Tensor& tensor) {
  if (tensor.external_buffer != 0) return &tensor;
  for (const std::string_view field : scale_tensor_fields) {
    const Index index = tensor.has_block_scales() ? tensor.quantization->details.integer(field, -1) : -1;
    if (index >= 0 && subgraph.tensors[index].external_buffer != 0) return &subgraph.tensors[index];
  }
  return nullptr;
}

// Blockwise codes are decoded where they are stored, and may then be passed to a subgraph.
bool runs_on_blocks(const Model& model, const Subgraph& subgraph, const Operator& op, int index, bool is_entry) {
  const auto is_real = [&](int output) { return output < 0 || is_float(subgraph.tensors[output].type); };
  if (calls_of(op).empty() && !std::ranges::all_of(op.outputs, is_real)) return false;
  if (quantization_facts(model, op).recoding == Recoding::Cast) return false;
  if (std::ranges::count(subgraph.inputs, index) > 0) return !is_entry;
  const Tensor& tensor = subgraph.tensors[index];
  return !model.data_of(tensor).empty() && !tensor.sparsity && find_block_scales(model, subgraph, tensor);
}

bool takes_handles(const Model& model, const Operator& op) {
  return is_one_of(model.type_of(op), {"VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"}) || !calls_of(op).empty();
}

// The accelerator whose compiler wrote this operator, with layers and weights inside it; empty for any other.
std::string_view compiled_for(const OperatorCode& code) {
  if (is_vela_operator(code)) return "Ethos-U";
  return code.type == "CUSTOM" && code.custom_code == "edgetpu-custom-op" ? "the Edge TPU" : "";
}

std::string describe_custom(const OperatorCode& code) {
  const std::string_view accelerator = compiled_for(code);
  if (accelerator.empty()) return fmt::format("the custom operator '{}'", code.custom_code);
  return fmt::format("'{}', which holds layers that were compiled for {}", code.custom_code, accelerator);
}

// What about the operator cannot run, as "HASHTABLE" or "ADD on STRING tensors"; empty if it runs.
std::string describe_obstacle(const Model& model, const Subgraph& subgraph, const Operator& op, bool is_entry) {
  const std::string& type = model.type_of(op);
  const OperatorDefinition* definition = find_operator(model, op);
  if (type == "CUSTOM" && definition == nullptr) return describe_custom(model.operator_codes[op.code]);
  if (definition == nullptr || definition->lower == nullptr) return type;
  for (const std::vector<int>* operands : {&op.inputs, &op.outputs}) {
    for (const int index : *operands) {
      if (index < 0) continue;
      const Tensor& tensor = subgraph.tensors[index];
      if (tensor.type == TensorType::Resource && takes_handles(model, op)) continue;
      const bool takes_complex =
          definition->on_complex != OnComplex::Refused && !tensor.sparsity && !tensor.is_variable;
      if (is_complex(tensor.type) ? !takes_complex : !is_numeric(tensor.type)) {
        return fmt::format("{} on {} tensors", type, to_string(tensor.type));
      }
      if (const Tensor* unread = unread_part(subgraph, tensor)) {
        if (!model.bundle.empty()) return "layers whose weights lie in another section of the .litertlm file";
        return fmt::format("{} on weights in another file: {}", type, external_fault(model, *unread));
      }
      if (tensor.has_block_scales()) {
        if (!runs_on_blocks(model, subgraph, op, index, is_entry)) {
          return fmt::format(
              "{} on blockwise tensors other than weights of a float result, with a scale for each run along their "
              "last axis",
              type);
        }
      } else if (tensor.has_quantization_scheme()) {
        return fmt::format("{} on tensors with {}", type, tensor.quantization->details.table);
      }
      if (tensor.compression != 0) return fmt::format("{} on compressed weights", type);
    }
  }
  return {};
}

// By subgraph and operator.
std::vector<std::vector<bool>> operators_that_run(const Model& model, const Entry& entry) {
  std::vector<std::vector<bool>> runs(model.subgraphs.size());
  runs[entry.subgraph] = operators_to_run(model, entry);
  const StateMap state(model);
  for (std::vector<Index> pending{entry.subgraph}; !pending.empty();) {
    const Index caller = pending.back();
    pending.pop_back();
    for (std::size_t op = 0; op < runs[caller].size(); ++op) {
      if (!runs[caller][op]) continue;
      for (const SubgraphCall& call : calls_of(model.subgraphs[caller].operators[op])) {
        if (call.subgraph < 0 || call.subgraph >= std::ssize(runs) || !runs[call.subgraph].empty()) continue;
        const auto callee = static_cast<int>(call.subgraph);
        runs[callee] = operators_to_run(model, state, callee, model.subgraphs[callee].outputs, StateReaders::Anyone);
        pending.push_back(call.subgraph);
      }
    }
  }
  return runs;
}

template <class Visit>
void for_each_obstacle(const Model& model, const Entry& entry, Visit visit) {
  const auto runs = operators_that_run(model, entry);
  for (int index = 0; index < std::ssize(runs); ++index) {
    const Subgraph& subgraph = model.subgraphs[index];
    for (int op = 0; op < std::ssize(runs[index]); ++op) {
      const std::string what =
          runs[index][op] ? describe_obstacle(model, subgraph, subgraph.operators[op], index == entry.subgraph) : "";
      if (!what.empty()) visit(what, Place{index, op});
    }
  }
}

Code refusal_at(const Model& model, Place place) {
  const Subgraph& subgraph = model.subgraphs[place.subgraph];
  for (const int input : subgraph.operators[place.op].inputs) {
    if (input < 0 || unread_part(subgraph, subgraph.tensors[input]) == nullptr) continue;
    return model.bundle.empty() ? Code::Io : Code::NoDecoder;
  }
  const OperatorDefinition* definition = find_operator(model, subgraph.operators[place.op]);
  return definition != nullptr ? definition->refusal : Code::UnsupportedOperator;
}

std::string list_of(const std::vector<Place>& places) {
  constexpr std::size_t shown = 4;
  std::string text = places.size() == 1 ? "operator " : "operators ";
  for (std::size_t i = 0; i < std::min(places.size(), shown); ++i) {
    text += fmt::format("{}{}", i > 0 ? ", " : "", places[i].op);
    if (places[i].subgraph > 0) text += fmt::format(" of subgraph {}", places[i].subgraph);
  }
  return places.size() > shown ? fmt::format("{} and {} more", text, places.size() - shown) : text;
}

// How to get around the obstacles at these places, where that is plain. It is appended to a message.
Message way_around(const Model& model, const Entry& entry, const std::vector<Place>& places) {
  const auto is_compiled = [&](Place place) {
    return !compiled_for(model.operator_codes[model.subgraphs[place.subgraph].operators[place.op].code]).empty();
  };
  if (std::ranges::any_of(places, is_compiled)) {
    return "; use the model file from before compiling, and compile the trained one again";
  }
  if (!model.bundle.empty() && !model.external_buffers.empty()) return "; convert the model with its weights inside";

  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  std::vector<bool> blocked(subgraph.operators.size());
  for (const Place& place : places) {
    if (place.subgraph != entry.subgraph) return {};
    blocked[place.op] = true;
  }
  // Stopping ahead helps only if that loses no layer.
  const std::vector<int> tensors = tensors_ahead_of(subgraph, blocked);
  if (tensors.empty()) return {};
  const std::vector<bool> needed = needed_operators(subgraph, subgraph.outputs);
  const std::vector<bool> kept = needed_operators(subgraph, tensors);
  for (std::size_t op = 0; op < needed.size(); ++op) {
    const OperatorDefinition* definition = find_operator(model, subgraph.operators[op]);
    if (needed[op] && !kept[op] && definition != nullptr && definition->units_axis >= 0) return {};
  }
  Message advice = "; to run or train the layers ahead, pass";
  for (const int tensor : tensors) advice = advice + compose(" @output {}", tensor);
  return advice;
}

}  // namespace

std::vector<int> tensors_ahead_of(const Subgraph& subgraph, const std::vector<bool>& blocked) {
  const std::vector<bool> needed = needed_operators(subgraph, subgraph.outputs);
  std::vector<bool> is_lost(subgraph.tensors.size()), is_computed(is_lost), is_last(is_lost);
  for (std::size_t index = 0; index < needed.size(); ++index) {
    if (!needed[index]) continue;
    const Operator& op = subgraph.operators[index];
    const bool is_cut = blocked[index] || std::ranges::any_of(op.inputs, [&](int t) { return t >= 0 && is_lost[t]; });
    for (const int input : op.inputs) {
      if (input >= 0 && is_cut && is_computed[input]) is_last[input] = true;
    }
    for (const int output : op.outputs) {
      if (output >= 0) (is_cut ? is_lost : is_computed)[output] = true;
    }
  }
  for (const int output : subgraph.outputs) is_last[output] = is_computed[output];
  std::vector<int> tensors;
  for (std::size_t tensor = 0; tensor < is_last.size(); ++tensor) {
    if (is_last[tensor]) tensors.push_back(static_cast<int>(tensor));
  }
  return tensors;
}

std::vector<Diagnostic> find_unsupported(const Model& model, const Entry& entry) {
  std::vector<Diagnostic> found;
  for_each_obstacle(model, entry, [&](const std::string& what, Place place) {
    const std::string label = operator_label(model, place.subgraph, place.op);
    found.push_back({refusal_at(model, place), fmt::format("{}: circlet cannot run {}", label, what), place});
  });
  return found;
}

void require_runnable(const Model& model, const Entry& entry) {
  std::map<std::string, std::vector<Place>> obstacles;
  for_each_obstacle(model, entry, [&](const std::string& what, Place place) { obstacles[what].push_back(place); });
  std::string list;
  std::vector<Place> all_places;
  Code code = Code::UnsupportedOperator;
  for (const auto& [what, places] : obstacles) {
    const Code refusal = refusal_at(model, places[0]);
    if (refusal != Code::UnsupportedOperator) code = refusal;
    list += fmt::format("{}{} ({})", list.empty() ? "" : "; ", what, list_of(places));
    all_places.insert(all_places.end(), places.begin(), places.end());
  }
  if (!list.empty()) fail(code, "circlet cannot run {}{}", list, way_around(model, entry, all_places));

  for (const Port& output : entry.outputs) {
    require(output.type != TensorType::Resource, Code::TypeMismatch,
            "{} is a variable's handle; expected an output of numbers",
            tensor_label(model, entry.subgraph, output.tensor));
  }

  const auto runs = operators_that_run(model, entry);
  for (const Diagnostic& diagnostic : check_operators(model).diagnostics) {
    const std::vector<bool>& operators = runs[diagnostic.place.subgraph];
    const bool matters = !operators.empty() && operators[diagnostic.place.op];
    if (matters && diagnostic.severity == Severity::Error) throw Error(diagnostic);
  }
}

}  // namespace circlet
