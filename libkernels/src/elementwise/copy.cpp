#include "kernels/copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "elementwise/copy.cpp"
#include <hwy/foreach_target.h>

#include "simd/operand-inl.h"
#include "simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

template <bool Repeated>
void copy_rows(const Loop& loop, float* out, const float* in) {
  for (Planes plane(loop); plane.valid(); plane.next()) {
    const Index rows = plane.rows.extent, columns = plane.columns.extent, row_stride = plane.rows.stride[0];
    const Operand<Repeated> from(plane, 1, in);
    float* first = out + plane.offset[0];
    for (Index row = 0; row < rows; ++row) {
      float* to = first + row * row_stride;
      sweep(columns, [&](Index i, auto access) CIRCLET_INLINED { access.store(from.at(row, i, access), to + i); });
    }
  }
}

// Each input becomes a short run of outputs, as for a depth multiplier: a vector in, and a shuffle for each vector out.
void repeat_elements(const Loop& loop, float* out, const float* in) {
  Planes plane(loop);
  const Index count = plane.rows.extent, times = plane.columns.extent;
  std::int32_t source_lanes[lanes * lanes];
  for (Index lane = 0; lane < lanes; ++lane) std::fill_n(source_lanes + lane * times, times, lane);
  for (; plane.valid(); plane.next()) {
    const float* from = in + plane.offset[1];
    float* to = out + plane.offset[0];
    sweep(count, [&](Index i, auto reader) CIRCLET_INLINED {
      const Vector values = reader.load(from + i);
      sweep(std::min(lanes, count - i) * times, [&](Index j, auto writer) CIRCLET_INLINED {
        writer.store(hn::TableLookupLanes(values, hn::SetTableIndices(floats, source_lanes + j)), to + i * times + j);
      });
    });
  }
}

HWY_INLINE Index lane_count(AllLanes /*access*/) { return lanes; }
HWY_INLINE Index lane_count(FirstLanes access) { return access.count; }

// The output runs along the columns and the input along the rows.
void transpose_planes(const Loop& loop, float* out, const float* in) {
  for (Planes plane(loop); plane.valid(); plane.next()) {
    const Index out_stride = plane.rows.stride[0], in_stride = plane.columns.stride[1];
    sweep(plane.rows.extent, [&](Index row, auto reader) CIRCLET_INLINED {
      sweep(plane.columns.extent, [&](Index column, auto writer) CIRCLET_INLINED {
        const float* from = in + plane.offset[1] + column * in_stride + row;
        float* to = out + plane.offset[0] + row * out_stride + column;
        Vector square[lanes];
        CIRCLET_UNROLLED for (Index i = 0; i < lanes; ++i) square[i] =
            i < lane_count(writer) ? reader.load(from + i * in_stride) : zeros();
        transpose(square);
        CIRCLET_UNROLLED for (Index i = 0; i < lanes; ++i) {
          if (i < lane_count(reader)) writer.store(square[i], to + i * out_stride);
        }
      });
    });
  }
}

// Moves an axis on which the operand's stride is 1 to `place`, if there is one at or outside that place.
bool move_unit_stride(Loop& loop, int operand, int place) {
  for (int axis = place; axis >= 0; --axis) {
    if (loop.axes[axis].stride[operand] != 1) continue;
    std::rotate(loop.axes.data() + axis, loop.axes.data() + axis + 1, loop.axes.data() + place + 1);
    return true;
  }
  return false;
}

void run_copy(const Loop& given, float* out, const float* in) {
  Loop loop = given;
  if (move_unit_stride(loop, 0, loop.rank - 1)) {
    const Planes plane(loop);
    const Index in_stride = plane.columns.stride[1], columns = plane.columns.extent;
    const bool short_runs = columns < lanes && plane.rows.stride[0] == columns && plane.rows.stride[1] == 1;
    if (in_stride == 1) return copy_rows<false>(loop, out, in);
    if (in_stride == 0) return short_runs ? repeat_elements(loop, out, in) : copy_rows<true>(loop, out, in);
    if (move_unit_stride(loop, 1, loop.rank - 2)) return transpose_planes(loop, out, in);
  }
  for_each_element(loop, [=](const Loop::PerOperand& at) { out[at[0]] = in[at[1]]; });
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_copy);

void copy(const Loop& loop, float* out, const float* in) { HWY_DYNAMIC_DISPATCH(run_copy)(loop, out, in); }

void copy(const Loop& loop, std::int64_t* out, const std::int64_t* in) {
  for_each_element(loop, [=](const Loop::PerOperand& at) { out[at[0]] = in[at[1]]; });
}

}  // namespace circlet::kernels
#endif
