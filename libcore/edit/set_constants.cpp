#include "edit/set_constants.h"

#include <map>

#include "quantize/scheme/block_scales.h"
#include "quantize/simulate/shared_weights.h"
#include "select/replace_constants.h"

namespace circlet {

void set_constants(Model& model, int subgraph, std::span<const NewConstant> constants) {
  std::map<TensorRef, const NewConstant*> by_tensor;
  for (const NewConstant& constant : constants) by_tensor[constant.tensor] = &constant;
  std::vector<ConstantUse> uses = find_constant_uses(model, subgraph);
  std::erase_if(uses, [&](const ConstantUse& use) { return !by_tensor.contains(use.stored()); });
  const Model before = model;
  std::vector<Follower> followers;
  for (const Sharer& sharer : find_sharers(before, model, subgraph, uses, {})) {
    for (const auto& [copy, source] : sharer.sources) followers.push_back({copy, source});
  }

  const auto set_scales = [&](TensorRef ref, const std::vector<QuantParams>& qparams_list) {
    if (qparams_list.empty()) return;
    Subgraph& graph = model.subgraphs[ref.subgraph];
    Tensor& tensor = graph.tensors[ref.tensor];
    tensor = with_block_scales(model, graph, tensor);
    set_qparams(tensor, qparams_list);
  };
  std::vector<NewValues> values;
  for (const NewConstant& constant : constants) {
    set_scales(constant.tensor, constant.qparams_list);
    values.push_back({constant.tensor, constant.bytes});
  }
  for (const auto& [copy, source] : followers) set_scales(copy, by_tensor.at(source)->qparams_list);
  replace_constants(model, values, followers);
  store_block_scales(model);
}

}  // namespace circlet
