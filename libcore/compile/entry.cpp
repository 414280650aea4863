#include "compile/entry.h"

namespace circlet {
namespace {

Port port_of(const Model& model, int subgraph, int index, std::vector<Signature::Entry> Signature::* side) {
  const Tensor& tensor = model.subgraphs[subgraph].tensors[index];
  Port port{index, tensor.name, {}, tensor.type, tensor.shape, tensor.shape_signature};
  if (port.shape_signature.empty()) port.shape_signature = port.shape;
  for (const Signature& signature : model.signatures) {
    if (signature.subgraph != subgraph) continue;
    for (const Signature::Entry& entry : signature.*side) {
      if (entry.tensor == index && port.signature_name.empty()) port.signature_name = entry.name;
    }
  }
  return port;
}

}  // namespace

Entry main_entry(const Model& model) {
  Entry entry;
  for (const int input : model.subgraphs[0].inputs)
    entry.inputs.push_back(port_of(model, 0, input, &Signature::inputs));
  for (const int output : model.subgraphs[0].outputs) {
    entry.outputs.push_back(port_of(model, 0, output, &Signature::outputs));
  }
  return entry;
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
