#include "commands/inspect/model_report.h"

#include <fmt/core.h>

namespace circlet::app {

std::vector<PortNames> signature_names(const Model& model) {
  std::vector<PortNames> all(model.subgraphs.size());
  for (const Signature& signature : model.signatures) {
    PortNames& names = all[signature.subgraph];
    for (const Signature::Entry& entry : signature.inputs) names.inputs.emplace(entry.tensor, entry.name);
    for (const Signature::Entry& entry : signature.outputs) names.outputs.emplace(entry.tensor, entry.name);
  }
  return all;
}

std::string quantization_text(const Tensor& tensor) {
  if (!tensor.quantization || tensor.quantization->scale.empty()) return "";
  const Quantization& q = *tensor.quantization;
  if (q.scale.size() > 1) return fmt::format("{} scales, axis {}", q.scale.size(), q.quantized_dimension);
  return fmt::format("scale {:.4g}, zero {}", q.scale[0], q.zero_point.empty() ? 0 : q.zero_point[0]);
}

}  // namespace circlet::app
