#include "passes/walk.h"

#include <algorithm>
#include <numeric>

namespace circlet {
namespace {

Walk walk_of(const Strided& window) {
  Walk walk;
  for (std::size_t axis = 0; axis < window.shape.size(); ++axis) {
    walk.push_back({window.shape[axis], window.strides[axis]});
  }
  return merged(walk);
}

}  // namespace

Walk merged(const Walk& walk) {
  Walk result;
  for (const WalkAxis& axis : walk) {
    if (axis.extent == 1) continue;
    if (!result.empty() && result.back().stride == axis.stride * axis.extent) {
      result.back() = {result.back().extent * axis.extent, axis.stride};
    } else {
      result.push_back(axis);
    }
  }
  return result;
}

std::optional<Walk> through(const Strided& window, const Walk& walk) {
  const Walk levels = walk_of(window);
  Walk result;  // the innermost first
  const Walk axes = merged(walk);
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (axis->stride == 0) {
      result.push_back(*axis);
      continue;
    }
    // The stride counts elements of each level in turn.
    auto [extent, stride] = *axis;
    for (auto level = levels.rbegin(); level != levels.rend() && extent > 1; ++level) {
      if (stride % level->extent == 0) {
        stride /= level->extent;
        continue;
      }
      if (level->extent % stride != 0 || level->stride < 0) return std::nullopt;
      const Index within = std::min(extent, level->extent / stride);
      if (extent % within != 0) return std::nullopt;
      result.push_back({within, stride * level->stride});
      extent /= within;
      stride = 1;
    }
    if (extent > 1) return std::nullopt;
  }
  std::ranges::reverse(result);
  return merged(result);
}

std::optional<Strided> inverse(const Strided& window) {
  Shape order(window.shape.size());
  std::iota(order.begin(), order.end(), Index{0});
  std::ranges::stable_sort(order, std::greater(), [&](Index axis) { return window.strides[axis]; });
  if (window.offset != 0 || !window.permuted(order).is_contiguous()) return std::nullopt;
  return Strided::whole(window.shape).permuted(order);
}

bool align(std::vector<Walk>& walks) {
  std::vector<Walk> aligned(walks.size());
  while (!walks.front().empty()) {
    Index extent = 0;
    for (const Walk& walk : walks) extent = std::gcd(extent, walk.empty() ? 1 : walk.back().extent);
    if (extent == 1) return false;
    for (std::size_t i = 0; i < walks.size(); ++i) {
      WalkAxis& inner = walks[i].back();
      aligned[i].insert(aligned[i].begin(), {extent, inner.stride});
      inner = {inner.extent / extent, inner.stride * extent};
      if (inner.extent == 1) walks[i].pop_back();
    }
  }
  walks = std::move(aligned);
  return true;
}

}  // namespace circlet
