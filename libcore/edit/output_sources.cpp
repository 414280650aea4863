#include "edit/output_sources.h"

#include <functional>
#include <set>

#include "base/one_of.h"
#include "model/producers.h"

namespace circlet {

OutputSources find_output_sources(const Model& model, const Subgraph& subgraph, int tensor) {
  const std::vector<int> producers = find_producers(subgraph);
  OutputSources sources;
  std::set<int, std::greater<>> open{producers[tensor]};
  for (auto next = open.begin(); next != open.end() && *next >= 0; ++next) {
    const Operator& op = subgraph.operators[*next];
    const std::string& type = model.type_of(op);
    if (type == "CONCATENATION") {
      sources.joining.push_back(*next);
      for (const int input : op.inputs) open.insert(producers[input]);
    } else if (is_one_of(type, {"CAST", "DEQUANTIZE", "EXPAND_DIMS", "QUANTIZE", "RESHAPE", "SLICE", "SQUEEZE",
                                "STRIDED_SLICE", "TRANSPOSE"})) {
      open.insert(producers[op.inputs[0]]);
    } else {
      sources.computing.push_back(*next);
    }
  }
  return sources;
}

Index elements_from(const Model& model, const Subgraph& subgraph, const OutputSources& sources, std::string_view type) {
  Index count = 0;
  for (const int index : sources.computing) {
    const Operator& op = subgraph.operators[index];
    if (model.type_of(op) == type) count += element_count(subgraph.tensors[op.outputs[0]].shape);
  }
  return count;
}

}  // namespace circlet
