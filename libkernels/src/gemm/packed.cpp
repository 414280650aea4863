// Decodes packed matrices: along their rows, and transposed for a product's panels.
#include "kernels/packed.h"

#include <cstring>

#include "gemm/pack.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gemm/packed.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "gemm/stored-inl.h"
#include "simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// Elements of one row. Their scales lie `Step` apart: 0 if they share one.
template <Packing Type, Index Step>
HWY_INLINE void unpack_run(const PackedMatrix& matrix, Index at, Index count, Index group, float* to) {
  constexpr bool is_scaled = bits_of(Type) <= 8;
  const auto zero_point = [&](Index i) { return matrix.zero_points != nullptr ? matrix.zero_points[group + i] : 0; };
  const Vector shared_scale = splat(is_scaled ? matrix.scales[group] : 1), shared_zero = splat(zero_point(0));
  const std::byte* const data = matrix.data;
  Index i = 0;
  const auto one_at_a_time_until = [&](Index end) HWY_ATTR {
    for (; i < end; ++i) {
      const float stored = stored_at<Type>(data, at + i);
      to[i] = is_scaled ? (stored - zero_point(i * Step)) * matrix.scales[group + i * Step] : stored;
    }
  };
  if constexpr (bits_of(Type) < 8) one_at_a_time_until(std::min(count, -at & (8 / bits_of(Type) - 1)));
  for (; i + lanes <= count; i += lanes) {
    Vector value = stored_from<Type>(data, at + i);
    if constexpr (is_scaled && Step == 0) value = hn::Mul(hn::Sub(value, shared_zero), shared_scale);
    if constexpr (is_scaled && Step == 1) {
      if (matrix.zero_points != nullptr) value = hn::Sub(value, load(matrix.zero_points + group + i));
      value = hn::Mul(value, load(matrix.scales + group + i));
    }
    store(value, to + i);
  }
  one_at_a_time_until(count);
}

template <Packing Type>
void unpack_rows(const PackedMatrix& given, Range rows, Range columns, float* to, Index stride) {
  const PackedMatrix matrix = given;  // which no store can then be thought to change
  const Index width = matrix.columns, scale_stride = matrix.scale_stride, block = matrix.block;
  if (bits_of(Type) > 8 || block == 1) {
    for (Index row = rows.begin; row < rows.end; ++row, to += stride) {
      const Index group = bits_of(Type) > 8 ? 0 : row * scale_stride + columns.begin;
      unpack_run<Type, 1>(matrix, row * width + columns.begin, columns.size(), group, to);
    }
    return;
  }
  for (Index index = columns.begin / block; index * block < columns.end; ++index) {
    const Index first = std::max(columns.begin, index * block), end = std::min(columns.end, (index + 1) * block);
    float* target = to + (first - columns.begin);
    for (Index row = rows.begin; row < rows.end; ++row, target += stride) {
      const Index group = row * scale_stride + index;
      unpack_run<Type, 0>(matrix, row * width + first, end - first, group, target);
    }
  }
}

void run_unpack(const PackedMatrix& matrix, Range rows, Range columns, float* to, Index stride) {
  if (columns.size() == 0) return;
  switch (matrix.type) {
    case Packing::Int8: return unpack_rows<Packing::Int8>(matrix, rows, columns, to, stride);
    case Packing::UInt8: return unpack_rows<Packing::UInt8>(matrix, rows, columns, to, stride);
    case Packing::Int4: return unpack_rows<Packing::Int4>(matrix, rows, columns, to, stride);
    case Packing::UInt4: return unpack_rows<Packing::UInt4>(matrix, rows, columns, to, stride);
    case Packing::Int2: return unpack_rows<Packing::Int2>(matrix, rows, columns, to, stride);
    case Packing::Float16: return unpack_rows<Packing::Float16>(matrix, rows, columns, to, stride);
    case Packing::Float32: return unpack_rows<Packing::Float32>(matrix, rows, columns, to, stride);
  }
}

// For any matrix. Here and below, there are at most `lanes` rows.
void unpack_then_transpose(const PackedMatrix& matrix, Range rows, Range columns, float* to, Index stride) {
  constexpr Index width = 128;
  HWY_ALIGN float decoded[lanes * width];
  for (Index first = columns.begin; first < columns.end; first += width, to += width * stride) {
    const Range some{first, std::min(columns.end, first + width)};
    run_unpack(matrix, rows, some, decoded, width);
    transpose_matrix(decoded, width, rows.size(), some.size(), to, stride);
  }
}

#if HWY_TARGET != HWY_SCALAR
// A scale or a zero point for each of `lanes` rows.
HWY_INLINE Vector down_rows(const float* first, Index stride) {
  if (stride <= 1) return stride == 0 ? splat(*first) : load(first);
  float values[lanes];
  for (Index i = 0; i < lanes; ++i) values[i] = first[i * stride];
  return load(values);
}

// Transposing is most of a panel's cost, so codes are transposed while several of them still share a 32-bit
// word. A vector then holds one word of each row, and shifts bring out its codes in turn. Takes `lanes` rows and
// whole words, and returns the column at which it stopped.
template <Packing Type, bool HasZeroPoints>
Index transpose_then_unpack(const PackedMatrix& matrix, Index row, Range columns, float* to, Index stride) {
  constexpr int bits = bits_of(Type), per_word = 32 / bits;
  const Index row_bytes = matrix.columns * bits / 8, block = matrix.block;
  Index column = columns.begin, index = column / block, block_end = column;
  Vector scales = splat(0), zero_points = splat(0);
  while (column + per_word <= columns.end) {
    // A square may reach into the next row, but not past the matrix.
    const Index offset = row * row_bytes + column * bits / 8;
    if (offset + (lanes - 1) * row_bytes + 4 * lanes > matrix.rows * row_bytes) break;
    Vector square[lanes];
    CIRCLET_UNROLLED for (Index i = 0; i < lanes; ++i) {
      const auto* from = reinterpret_cast<const std::uint8_t*>(matrix.data) + offset + i * row_bytes;
      square[i] = hn::BitCast(floats, hn::LoadU(hn::Repartition<std::uint8_t, Floats>{}, from));
    }
    transpose(square);
    for (Index i = 0; i < lanes && column + per_word <= columns.end; ++i, column += per_word) {
      if (column == block_end) {
        const Index group = row * matrix.scale_stride + index;
        scales = down_rows(matrix.scales + group, matrix.scale_stride);
        if constexpr (HasZeroPoints) zero_points = down_rows(matrix.zero_points + group, matrix.scale_stride);
        block_end = ++index * block;
      }
      const auto word = hn::BitCast(integers, square[i]);
      CIRCLET_UNROLLED for (int code = 0; code < per_word; ++code, to += stride) {
        const auto codes = is_unsigned(Type)
                               ? hn::And(hn::ShiftRightSame(word, bits * code), hn::Set(integers, (1 << bits) - 1))
                               : hn::ShiftRight<32 - bits>(hn::ShiftLeftSame(word, 32 - bits * (code + 1)));
        const Vector value = hn::ConvertTo(floats, codes);
        store(hn::Mul(HasZeroPoints ? hn::Sub(value, zero_points) : value, scales), to);
      }
    }
  }
  return column;
}

template <Packing Type>
Index transpose_words(const PackedMatrix& matrix, Index row, Range columns, float* to, Index stride) {
  constexpr Index per_word = 32 / bits_of(Type);
  const bool words_share_scales = matrix.block % per_word == 0 || matrix.block >= matrix.columns;
  if (!words_share_scales || columns.begin % per_word != 0 || matrix.columns * bits_of(Type) % 8 != 0)
    return columns.begin;
  return (matrix.zero_points != nullptr ? transpose_then_unpack<Type, true>
                                        : transpose_then_unpack<Type, false>)(matrix, row, columns, to, stride);
}
#endif

void run_unpack_transposed_panel(const PackedMatrix& matrix, Range rows, Range columns, float* to) {
  const Index stride = rows.size();
  for (Index row = rows.begin; row < rows.end; row += lanes, to += lanes) {
    Index done = columns.begin;
#if HWY_TARGET != HWY_SCALAR
    if (row + lanes <= rows.end) {
      if (matrix.type == Packing::Int8) done = transpose_words<Packing::Int8>(matrix, row, columns, to, stride);
      if (matrix.type == Packing::UInt8) done = transpose_words<Packing::UInt8>(matrix, row, columns, to, stride);
      if (matrix.type == Packing::Int4) done = transpose_words<Packing::Int4>(matrix, row, columns, to, stride);
      if (matrix.type == Packing::UInt4) done = transpose_words<Packing::UInt4>(matrix, row, columns, to, stride);
      if (matrix.type == Packing::Int2) done = transpose_words<Packing::Int2>(matrix, row, columns, to, stride);
    }
#endif
    if (done == columns.end) continue;
    unpack_then_transpose(matrix, {row, std::min(rows.end, row + lanes)}, {done, columns.end},
                          to + (done - columns.begin) * stride, stride);
  }
}

bool run_pack_steps(const Steps& steps, Index count, const float* x, std::uint8_t* codes) {
  constexpr hn::Rebind<std::uint8_t, Floats> bytes;
  const Vector per_step = splat(1 / steps.step), least = splat(steps.least), most = splat(steps.most);
  const Vector whole = splat(float_rounder);
  const auto first_code = hn::BitCast(integers, hn::Add(least, whole));
  auto are_numbers = hn::FirstN(floats, lanes);
  const auto codes_of = [&](Vector value) HWY_ATTR {
    are_numbers = hn::AndNot(hn::IsNaN(value), are_numbers);
    const Vector inside = clamped(hn::Mul(value, per_step), least, most);
    return hn::DemoteTo(bytes, hn::Sub(hn::BitCast(integers, hn::Add(inside, whole)), first_code));
  };
  Index i = 0;
  for (; i + lanes <= count; i += lanes) hn::StoreU(codes_of(load(x + i)), bytes, codes + i);
  if (i < count) {
    std::uint8_t last[lanes];
    hn::StoreU(codes_of(load_first(x + i, count - i)), bytes, last);
    std::memcpy(codes + i, last, count - i);
  }
  return hn::AllTrue(floats, are_numbers);
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_unpack);
HWY_EXPORT(run_unpack_transposed_panel);
HWY_EXPORT(run_pack_steps);

void unpack(const PackedMatrix& matrix, Range rows, Range columns, float* to, Index stride) {
  HWY_DYNAMIC_DISPATCH(run_unpack)(matrix, rows, columns, to, stride);
}

void unpack_transposed_panel(const PackedMatrix& matrix, Range rows, Range columns, float* to) {
  HWY_DYNAMIC_DISPATCH(run_unpack_transposed_panel)(matrix, rows, columns, to);
}

bool pack_steps(const Steps& steps, Index count, const float* x, std::uint8_t* codes) {
  return HWY_DYNAMIC_DISPATCH(run_pack_steps)(steps, count, x, codes);
}

}  // namespace circlet::kernels
#endif
