// What the kernels of matching and of a detector's losses share: the layouts of their operands.
#pragma once

#include <algorithm>
#include <span>

#include "backends/cpu/kernels.h"
#include "base/box.h"

namespace circlet::cpu {

// A row of the objects' target.
struct ObjectRow {
  float left, top, right, bottom, class_index, crowd;

  Box box() const { return {left, top, right, bottom}; }
  float x() const { return (left + right) / 2; }
  float y() const { return (top + bottom) / 2; }
  float width() const { return right - left; }
  float height() const { return bottom - top; }
  bool is_present() const { return class_index >= 0 && right > left && bottom > top; }
  bool is_crowd() const { return is_present() && crowd != 0; }
  bool is_single() const { return is_present() && crowd == 0; }
  bool holds(float at_x, float at_y) const { return at_x >= left && at_x <= right && at_y >= top && at_y <= bottom; }
};

struct AnchorRow {
  float y, x, height, width;
};

// A row of a Matching.
struct MatchRow {
  static constexpr float background = -1, ignored = -2;

  float object = background;  // its row among the objects
  float quality = 0;

  bool is_positive() const { return object >= 0; }
  Index row() const { return static_cast<Index>(object); }
};

inline Box box_about(double x, double y, double width, double height) {
  return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

// One picture's rows of an input that is [batch, rows, a Row].
template <class Row>
std::span<const Row> rows_of(const Call& call, int input, Index run, Index picture, Index rows) {
  return {reinterpret_cast<const Row*>(call.in(input, run)) + picture * rows, static_cast<std::size_t>(rows)};
}

// Calls visit(run, picture within the run) for this thread's share.
template <class Visit>
void for_each_picture(const Call& call, Index batch, Visit visit) {
  const auto [begin, end] = call.part.of(call.samples * batch);
  for (Index i = begin; i < end; ++i) visit(i / batch, i % batch);
}

}  // namespace circlet::cpu
