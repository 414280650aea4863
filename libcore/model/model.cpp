#include "model/model.h"

#include <fmt/core.h>
#include <algorithm>

namespace circlet {
namespace {

std::string of_subgraph(int subgraph) { return subgraph > 0 ? fmt::format(" of subgraph {}", subgraph) : ""; }

}  // namespace

bool is_vela_operator(const OperatorCode& code) { return code.type == "CUSTOM" && code.custom_code == "ethos-u"; }

std::string external_fault(const Model& model, const Tensor& tensor) {
  const auto found = std::ranges::find(model.external_buffers, tensor.external_buffer, &ExternalBuffer::id);
  return found == model.external_buffers.end() || found->fault.empty() ? "it was not opened" : found->fault;
}

std::vector<int> count_buffer_users(const Model& model) {
  std::vector<int> users(model.buffers.size());
  const auto count = [&](std::size_t buffer) {
    if (buffer < users.size()) ++users[buffer];  // a model without buffers still says 0
  };
  for (const Subgraph& subgraph : model.subgraphs) {
    for (const Tensor& tensor : subgraph.tensors) count(tensor.buffer);
  }
  for (const Metadata& metadata : model.metadata) count(metadata.buffer);
  for (const int buffer : model.metadata_buffers) count(buffer);
  return users;
}

std::string operator_label(const Model& model, int subgraph, int op) {
  const std::uint32_t index = model.subgraphs[subgraph].operators[op].code;
  if (index >= model.operator_codes.size()) return fmt::format("operator {}{}", op, of_subgraph(subgraph));
  const OperatorCode& code = model.operator_codes[index];
  const std::string custom = code.type == "CUSTOM" ? fmt::format(" '{}'", code.custom_code) : "";
  return fmt::format("operator {} ({}{}){}", op, code.type, custom, of_subgraph(subgraph));
}

std::string tensor_label(const Model& model, int subgraph, int tensor) {
  const std::string& name = model.subgraphs[subgraph].tensors[tensor].name;
  return fmt::format("tensor {}{}{}", tensor, name.empty() ? "" : fmt::format(" ('{}')", name), of_subgraph(subgraph));
}

}  // namespace circlet
