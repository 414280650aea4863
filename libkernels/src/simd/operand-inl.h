// Vectors from an input of a loop nest, whose innermost stride is 1, or 0 if it is `Repeated`.
#if defined(CIRCLET_OPERAND_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_OPERAND_INL_H
#undef CIRCLET_OPERAND_INL_H
#else
#define CIRCLET_OPERAND_INL_H
#endif

#include "simd/arrays-inl.h"
#include "simd/planes.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

template <bool Repeated>
struct Operand {
  const float* first;
  Index row_stride;

  HWY_INLINE Operand(const Planes& plane, int operand, const float* data)
      : first(data + plane.offset[operand]), row_stride(plane.rows.stride[operand]) {}

  template <class Access>
  HWY_INLINE Vector at(Index row, Index column, Access access) const {
    const float* start = first + row * row_stride;
    return Repeated ? splat(*start) : access.load(start + column);
  }

  // Whether each row starts where the one before it ends.
  HWY_INLINE bool is_flat(Index columns) const { return !Repeated && row_stride == columns; }
};

// Calls body(repeated) with a compile-time truth value: whether the operand's innermost stride is 0.
template <class Body>
HWY_INLINE void with_repetition(const Loop& loop, int operand, Body body) {
  if (innermost_stride(loop, operand) == 0) {
    body(std::true_type{});
  } else {
    body(std::false_type{});
  }
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
