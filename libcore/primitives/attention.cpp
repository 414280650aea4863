// The gradient of attention. The node itself comes from passes/fuse_attention.h.
#include <algorithm>

#include "primitives/gradient_rules.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

// Gives the gradient of q, k or v a dense place from `first` on, and returns the input's elements that it is for. Axes
// keep the input's order, so the place is mostly the input's own layout, but depth comes last as the kernel needs it.
Strided place_gradient(prim::Attention& places, prim::Attention::Role role, Index first) {
  std::vector<prim::Attention::Axis*> axes{&places.queries, &places.keys};
  for (prim::Attention::Axis& axis : places.heads) axes.push_back(&axis);
  std::erase_if(axes, [&](const auto* axis) { return axis->stride[role] == 0; });
  std::ranges::stable_sort(axes, std::greater(), [&](const auto* axis) { return axis->stride[role]; });
  axes.push_back(role == prim::Attention::Val ? &places.value_depth : &places.depth);

  Strided where{.offset = places.offset[role]};
  for (const auto* axis : axes) {
    where.shape.push_back(axis->extent);
    where.strides.push_back(axis->stride[role]);
  }
  const Shape dense = dense_strides(where.shape);
  for (std::size_t i = 0; i < axes.size(); ++i) axes[i]->stride[role] = dense[i];
  places.offset[role] = first;
  return where;
}

}  // namespace

void gradient_rule(const prim::Attention& attention, Backward& b) {
  constexpr std::array roles{prim::Attention::Query, prim::Attention::Key, prim::Attention::Val};
  prim::AttentionGradient gradient{attention, attention};
  std::array<Strided, roles.size()> where;
  Index size = 0;
  for (const auto role : roles) {
    gradient.wanted[role] = b.needs(role);
    if (!gradient.wanted[role]) continue;
    where[role] = place_gradient(gradient.places, role, size);
    size += element_count(where[role].shape);
  }
  std::vector<NodeId> inputs = b.output.node().inputs;
  inputs.push_back(b.gradient.id);
  const Value all = b.output.graph->add({make_primitive(gradient), std::move(inputs), {size}});
  for (const auto role : roles) {
    if (!gradient.wanted[role]) continue;
    b.give_part(role, slice(all, 0, gradient.places.offset[role], element_count(where[role].shape)), where[role]);
  }
}

}  // namespace circlet
