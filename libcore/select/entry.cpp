#include "select/entry.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "base/limits.h"
#include "data/files/port_files.h"
#include "data/files/words.h"
#include "model/state_map.h"

namespace circlet {
namespace {

Port port_of(const Model& model, int subgraph, int index, std::vector<Signature::Entry> Signature::* side) {
  const Tensor& tensor = model.subgraphs[subgraph].tensors[index];
  Port port{index, tensor.name, {}, tensor.type, tensor.shape, tensor.shape_signature, qparams_of(tensor)};
  if (port.shape_signature.empty()) port.shape_signature = port.shape;
  for (const Signature& signature : model.signatures) {
    if (signature.subgraph != subgraph) continue;
    for (const Signature::Entry& entry : signature.*side) {
      if (entry.tensor == index && port.signature_name.empty()) port.signature_name = entry.name;
    }
  }
  return port;
}

Entry entry_of(const Model& model, int subgraph) {
  Entry entry{subgraph};
  for (const int input : model.subgraphs[subgraph].inputs) {
    entry.inputs.push_back(port_of(model, subgraph, input, &Signature::inputs));
  }
  for (const int output : model.subgraphs[subgraph].outputs) {
    entry.outputs.push_back(output_port(model, subgraph, output));
  }
  return entry;
}

int subgraph_of_signature(const Model& model, const std::string& key) {
  std::string keys;
  for (const Signature& signature : model.signatures) {
    if (signature.key == key) return static_cast<int>(signature.subgraph);
    keys += fmt::format("{}'{}'", keys.empty() ? "" : ", ", signature.key);
  }
  fail(Code::BadName, "there is no signature '{}'; the model has {}", key, keys.empty() ? "none" : keys);
}

// A number is an index first: converters from ONNX name tensors with numbers of their own.
int find_tensor(const Model& model, const Entry& entry, const std::string& name) {
  const std::vector<Tensor>& tensors = model.subgraphs[entry.subgraph].tensors;
  if (const auto index = as_numeral(name); index && *index < std::ssize(tensors)) {
    return static_cast<int>(*index);
  }
  for (const Port& output : entry.outputs) {
    if (output.signature_name == name) return output.tensor;
  }
  const auto count = std::ranges::count(tensors, name, &Tensor::name);
  if (count > 1) fail(Code::BadName, "{} tensors are named '{}'; give @output the index of one", count, name);
  if (count == 0) {
    fail(Code::BadName, "@output: there is no tensor '{}'; expected a name, or an index below {}", name,
         tensors.size());
  }
  return static_cast<int>(std::ranges::find(tensors, name, &Tensor::name) - tensors.begin());
}

bool has_value(const Model& model, const Entry& entry, int tensor) {
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const auto writes_it = [&](const Operator& op) { return std::ranges::count(op.outputs, tensor) > 0; };
  return !model.data_of(subgraph.tensors[tensor]).empty() || std::ranges::count(subgraph.inputs, tensor) > 0 ||
         std::ranges::any_of(subgraph.operators, writes_it);
}

void set_input_shapes(Entry& entry, std::span<const std::string> arguments) {
  const auto texts = assign_to_ports(arguments, entry.inputs, "input_shape");
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (!texts[i]) continue;
    Port& port = entry.inputs[i];
    const std::optional<Shape> shape = parse_shape(*texts[i]);
    if (!shape) fail(Code::Usage, "@input_shape: expected sizes such as 1,224,224,3, found '{}'", *texts[i]);
    if ((shape->size() != port.shape.size() && !port.shape.empty()) || std::ssize(*shape) > limits::rank) {
      fail(Code::RankMismatch, "@input_shape gives {} the shape {}; expected {} sizes, the batch included",
           describe_port(port), to_string(*shape), port.shape.size());
    }
    port.shape = port.shape_signature = *shape;
  }
}

}  // namespace

Port with_real_pairs(Port port) {
  if (!is_complex(port.type)) return port;
  port.type = part_type(port.type);
  port.shape.push_back(2);
  port.shape_signature.push_back(2);
  return port;
}

Entry main_entry(const Model& model) { return entry_of(model, 0); }

Port output_port(const Model& model, int subgraph, int tensor) {
  return port_of(model, subgraph, tensor, &Signature::outputs);
}

Entry choose_entry(const Model& model, const EntryRequest& request) {
  Entry entry = entry_of(model, request.signature ? subgraph_of_signature(model, *request.signature) : 0);
  entry.streams = request.stream;
  set_input_shapes(entry, request.input_shapes);
  std::vector<Port> outputs;
  for (const std::string& name : request.outputs) {
    const int tensor = find_tensor(model, entry, name);
    if (!has_value(model, entry, tensor)) {
      fail(Code::BadName, "@output: no operator writes {}", tensor_label(model, entry.subgraph, tensor));
    }
    outputs.push_back(output_port(model, entry.subgraph, tensor));
  }
  if (!outputs.empty()) entry.outputs = std::move(outputs);
  return entry;
}

void drop_unread_inputs(const Model& model, Entry& entry) {
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const std::vector<bool> needed = operators_to_run(model, entry);
  std::vector<bool> read(subgraph.tensors.size());
  for (const Port& output : entry.outputs) read[output.tensor] = true;
  for (std::size_t op = 0; op < needed.size(); ++op) {
    for (const int input : subgraph.operators[op].inputs) {
      if (needed[op] && input >= 0) read[input] = true;
    }
  }
  std::erase_if(entry.inputs, [&](const Port& input) { return !read[input.tensor]; });
}

std::optional<Shape> parse_shape(std::string_view text) {
  Shape shape;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const std::optional<Index> size = as_numeral(text.substr(start, end - start));
    if (!size || *size < 1) return std::nullopt;
    shape.push_back(*size);
    start = end + 1;
  }
  return shape;
}

std::vector<bool> operators_to_run(const Model& model, const Entry& entry) {
  return operators_to_run(model, StateMap(model), entry.subgraph, tensors_of(entry.outputs),
                          entry.streams ? StateReaders::LaterCalls : StateReaders::ThisCall);
}

std::vector<bool> needed_operators(const Subgraph& subgraph, std::span<const int> outputs) {
  std::vector<bool> needed(subgraph.operators.size());
  std::vector<bool> read(subgraph.tensors.size());
  for (const int output : outputs) read[output] = true;
  for (std::size_t index = needed.size(); index-- > 0;) {
    const Operator& op = subgraph.operators[index];
    for (const int output : op.outputs) needed[index] = needed[index] || (output >= 0 && read[output]);
    for (const int input : op.inputs) {
      if (needed[index] && input >= 0) read[input] = true;
    }
  }
  return needed;
}

std::vector<int> tensors_of(std::span<const Port> ports) {
  std::vector<int> tensors;
  for (const Port& port : ports) tensors.push_back(port.tensor);
  return tensors;
}

}  // namespace circlet
