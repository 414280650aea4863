#include "jobs/train/rescaled_outputs.h"

#include "quantize/simulate/shared_weights.h"

namespace circlet {

std::vector<RescaledOutput> find_rescaled_outputs(const Model& source, const Model& trained) {
  std::vector<RescaledOutput> rescaled;
  for (const int index : entry_subgraphs(source)) {
    const Subgraph &old_graph = source.subgraphs[index], &new_graph = trained.subgraphs[index];
    for (int position = 0; position < std::min(std::ssize(old_graph.outputs), std::ssize(new_graph.outputs));
         ++position) {
      const Tensor& output = new_graph.tensors[new_graph.outputs[position]];
      const std::optional<QuantParams> before = qparams_of(old_graph.tensors[old_graph.outputs[position]]),
                                       after = qparams_of(output);
      if (before && after && before != after) rescaled.push_back({index, position, output.name, *before, *after});
    }
  }
  return rescaled;
}

}  // namespace circlet
