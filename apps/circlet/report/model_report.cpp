#include "report/model_report.h"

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

}  // namespace circlet::app
