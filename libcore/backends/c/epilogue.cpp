#include "backends/c/epilogue.h"

namespace circlet::c {

void start_sums(Site& site) {
  if (site.accumulates()) return;
  const Fused& fused = site.node.fused;
  const Index count = site.node.count();
  const Index channels = fused.bias != no_node ? site.graph[fused.bias].count() : count;
  if (fused.addend != no_node) {
    site.call("start_at_addend", {site.out(), site.read(fused.addend), site.read(fused.bias), literal(count / channels),
                                  literal(channels)});
  } else if (fused.bias != no_node) {
    site.call("start_at_bias", {site.out(), site.read(fused.bias), literal(count / channels), literal(channels)});
  } else {
    site.call("start_at_zero", {site.out(), literal(count)});
  }
}

void finish_sums(Site& site) {
  const Fused& fused = site.node.fused;
  const std::string count = literal(site.node.count());
  constexpr kernels::Clamp unbounded;
  if (fused.clamp.low != unbounded.low) site.call("raise_sums", {site.out(), count, literal(fused.clamp.low)});
  if (fused.clamp.high != unbounded.high) site.call("lower_sums", {site.out(), count, literal(fused.clamp.high)});
  if (fused.gate != no_node) {
    site.call("gate_sums",
              {site.out(), site.read(fused.gate), count, literal(fused.open.low), literal(fused.open.high)});
  }
}

}  // namespace circlet::c
