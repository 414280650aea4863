// Non-maximum suppression.
#include <algorithm>
#include <cstdint>
#include <span>

#include "backends/cpu/kernels.h"

namespace circlet::cpu {
namespace {

// Each box is two corners: top, left, bottom, right.
float intersection_over_union(const float* a, const float* b) {
  const auto area = [](const float* box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  const auto shared = [&](int axis) {
    return std::max(std::min(a[axis + 2], b[axis + 2]) - std::max(a[axis], b[axis]), 0.0F);
  };
  if (area(a) <= 0 || area(b) <= 0) return 0;
  const float intersection = shared(0) * shared(1);
  return intersection / (area(a) + area(b) - intersection);
}

// The candidates wait in a heap, since few of them are looked at before `taken` is full.
void suppress_row(const prim::Suppression& rule, const float* boxes, std::span<const float> scores, std::int32_t* heap,
                  std::span<Index> taken) {
  std::int32_t* end = heap;
  for (std::int32_t box = 0; box < std::ssize(scores); ++box) {
    if (scores[box] >= rule.least_score) *end++ = box;
  }
  const auto follows = [&](std::int32_t a, std::int32_t b) {
    return scores[a] != scores[b] ? scores[a] < scores[b] : a > b;
  };
  std::make_heap(heap, end, follows);

  auto next = taken.begin();
  while (end != heap && next != taken.end()) {
    std::pop_heap(heap, end, follows);
    const Index candidate = *--end;
    const auto covers = [&](Index box) {
      return intersection_over_union(boxes + 4 * box, boxes + 4 * candidate) > rule.most_overlap;
    };
    if (std::none_of(taken.begin(), next, covers)) *next++ = candidate;
  }
  std::fill(next, taken.end(), -1);
}

}  // namespace

Kernel kernel_for(const prim::Suppression& suppression, Site site) {
  const Index rows = site.node.shape[0], count = site.node.shape[1], boxes = site.input(0).shape[0];
  return [=](const Call& call) {
    const auto [begin, end] = call.part.of(call.samples * rows);
    for (Index i = begin; i < end; ++i) {
      const Index sample = i / rows, row = i % rows;
      suppress_row(suppression, call.in(0, sample), std::span(call.in(1, sample) + row * boxes, boxes),
                   reinterpret_cast<std::int32_t*>(call.scratch),
                   std::span(call.out<Index>(sample) + row * count, count));
    }
  };
}

}  // namespace circlet::cpu
