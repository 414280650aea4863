// The gradient of a Normalize. Only passes/fuse_formulas.cpp makes such a node.
#include "primitives/gradient_rules.h"
#include "primitives/movement.h"
#include "primitives/reduction.h"

namespace circlet {

void gradient_rule(const prim::Normalize& normalize, Backward& b) {
  Graph& graph = *b.output.graph;
  const kernels::Normalization& norm = normalize.norm;
  const Value x = b.input(0);
  const Index rows = x.count() / norm.width;
  if (const int last = normalize.has_scale ? 2 : 1; normalize.has_offset && b.needs(last)) {
    Shape stacked = b.input(last).shape();
    stacked.insert(stacked.begin(), rows);
    b.give(last, sum_to(reshape(b.gradient, stacked), b.input(last)));
  }
  const bool trains_scale = normalize.has_scale && b.needs(1);
  if (!trains_scale && !b.needs(0)) return;

  const Value moments = graph.add({make_primitive(prim::RowMoments{norm}), {x.id}, {rows, 2}});
  std::vector<NodeId> inputs{b.gradient.id, x.id, moments.id};
  if (trains_scale) {
    b.give(1, graph.add({.primitive = make_primitive(prim::ScaleGradient{norm}),
                         .inputs = inputs,
                         .shape = b.input(1).shape(),
                         .sums_samples = true}));
  }
  if (!b.needs(0)) return;
  if (normalize.has_scale) inputs.push_back(b.input(1).id);
  b.give(0, graph.add({make_primitive(prim::NormalizeGradient{norm}), std::move(inputs), x.shape()}));
}

}  // namespace circlet
