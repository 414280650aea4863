#include "jobs/train/frozen_constants.h"

#include <algorithm>
#include <functional>
#include <set>

#include "edit/adapters/attach.h"
#include "edit/scaling_constants.h"
#include "jobs/session/add_objective.h"

namespace circlet {

std::vector<FrozenConstant> find_frozen_constants(const Planned& training, ParameterRule rule) {
  if (has_adapters(training.model)) return {};  // no name would make one train
  constexpr Index least_elements = 16;
  const std::vector<ConstantUse> uses = selectable_uses(training, rule);
  std::set<TensorRef> settled;
  for (const Parameter& parameter : training.forward.parameters) settled.insert(parameter.tensor);
  for (const ConstantUse& use : uses) {
    if (use.is_parameter) settled.insert(use.stored());
  }
  std::vector<FrozenConstant> frozen;
  for (const ConstantUse& use : uses) {
    const Tensor& tensor = training.model.subgraphs[use.subgraph].tensors[use.tensor];
    if (tensor.name.starts_with(scaling_constant_prefix)) continue;
    if (element_count(tensor.shape) < least_elements || !settled.insert(use.stored()).second) continue;
    frozen.push_back({use.stored(), tensor.name, tensor.shape});
  }
  std::ranges::stable_sort(frozen, std::greater{},
                           [](const FrozenConstant& each) { return element_count(each.shape); });
  return frozen;
}

}  // namespace circlet
