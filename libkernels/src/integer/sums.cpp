// The integer kernels without weights: the sum of two tensors, and pools.
#include "kernels/integer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "integer/sums.cpp"
#include <hwy/foreach_target.h>

#include "integer/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Signed codes_at(const std::uint8_t* bytes, Index available) {
  return reinterpret_cast<Signed>(lane_of_each(bytes, available));
}

HWY_INLINE Signed add_codes(const IntegerAdd& add, Signed a, Signed b) {
  const int start = (1 << (add.shift - 1)) - add.a_zero * add.a_multiplier - add.b_zero * add.b_multiplier;
  const Signed steps = (start + a * add.a_multiplier + b * add.b_multiplier) >> add.shift;
  return between(steps + add.result.zero, Signed{} + add.result.least, Signed{} + add.result.most);
}

void run_integer_add(const IntegerAdd& given, Index count, const std::uint8_t* a, const std::uint8_t* b,
                     std::uint8_t* y) {
  const IntegerAdd add = given;  // a store of bytes could change the original
  Index i = 0;
  for (; i + sum_lanes <= count; i += sum_lanes) {
    store_codes(add_codes(add, codes_at(a + i, sum_lanes), codes_at(b + i, sum_lanes)), y + i, sum_lanes);
  }
  if (i < count) store_codes(add_codes(add, codes_at(a + i, count - i), codes_at(b + i, count - i)), y + i, count - i);
}

// From the largest of `terms` codes, or their sum.
template <IntegerPool::Kind Kind>
HWY_INLINE Signed pooled_codes(const IntegerPool& pool, Signed found, int terms) {
  if constexpr (Kind != IntegerPool::Maximum) found -= terms * pool.origin;
  if constexpr (Kind == IntegerPool::Mean) {
    return Requantizer(pool.result)(reinterpret_cast<Sums>(found), Reals{} + pool.multiplier);
  }
  if constexpr (Kind == IntegerPool::Average) {
    const Signed away = found > 0 ? found + terms / 2 : found - terms / 2;
    const Reals quotient = __builtin_convertvector(away, Reals) / static_cast<float>(std::max(terms, 1));
    found = __builtin_convertvector(quotient, Signed) + pool.origin;
  }
  return between(found, Signed{} + pool.result.least, Signed{} + pool.result.most);
}

// One row of the output, from `height` rows of the input. Unless it `IsLast`, a vector may read past their end.
template <IntegerPool::Kind Kind, bool IsLast>
void pool_row(const IntegerPool& given, const std::uint8_t* x, Index height, std::uint8_t* y) {
  const IntegerPool pool = given;
  const Window& w = pool.pool.window;
  const Index channels = pool.pool.channels, row_bytes = w.in_w * channels, all_bytes = height * row_bytes;
  for (Index column = 0; column < w.out_w; ++column, y += channels) {
    const Index start = column * w.stride_w - w.pad_left;
    const Index left = std::max<Index>(start, 0), width = std::min(start + w.kernel_w, w.in_w) - left;
    for (Index channel = 0; channel < channels; channel += sum_lanes) {
      Signed found{};
      for (Index first = left * channels + channel; first < all_bytes; first += row_bytes) {
        for (Index at = first; at < first + width * channels; at += channels) {
          const Signed codes = codes_at(x + at, IsLast ? all_bytes - at : sum_lanes);
          found = Kind != IntegerPool::Maximum ? found + codes : found > codes ? found : codes;
        }
      }
      store_codes(pooled_codes<Kind>(pool, found, static_cast<int>(height * width)), y + channel, channels - channel);
    }
  }
}

// The same for a maximum of 16 channels or more, which needs no widening. The last vector overlaps the one before.
void maximum_row(const IntegerPool& pool, const std::uint8_t* x, Index height, std::uint8_t* y) {
  using Codes = std::uint8_t __attribute__((vector_size(block_channels)));
  const Window w = pool.pool.window;
  const Index channels = pool.pool.channels, row_bytes = w.in_w * channels;
  const Codes least = Codes{} + static_cast<std::uint8_t>(pool.result.least);
  const Codes most = Codes{} + static_cast<std::uint8_t>(pool.result.most);
  for (Index next = 0; next < channels; next += block_channels) {
    const Index channel = std::min(next, channels - block_channels);
    for (Index column = 0, start = -w.pad_left; column < w.out_w; ++column, start += w.stride_w) {
      const Index end = std::min(start + w.kernel_w, w.in_w) * channels;
      Codes found = least;
      for (Index first = std::max<Index>(start, 0) * channels + channel; first < end; first += channels) {
        for (Index row = 0; row < height; ++row) {
          const auto codes = load_as<Codes>(x + first + row * row_bytes);
          found = found > codes ? found : codes;
        }
      }
      store_as(found < most ? found : most, y + column * channels + channel);
    }
  }
}

template <IntegerPool::Kind Kind>
void pool_codes(const IntegerPool& pool, Index images, const std::uint8_t* x, std::uint8_t* y, Part part) {
  const Window& w = pool.pool.window;
  const Index channels = pool.pool.channels, row_bytes = w.in_w * channels;
  const auto [begin, end] = part.of(images * w.out_h);
  for (Index row = begin; row < end; ++row) {
    const Index start = row % w.out_h * w.stride_h - w.pad_top, top = std::max<Index>(start, 0);
    const Index height = std::min(start + w.kernel_h, w.in_h) - top, first = row / w.out_h * w.in_h + top;
    const bool is_last = channels % sum_lanes != 0 && (images * w.in_h - first - height) * row_bytes < sum_lanes;
    auto run_row = is_last ? pool_row<Kind, true> : pool_row<Kind, false>;
    if (Kind == IntegerPool::Maximum && channels >= block_channels) run_row = maximum_row;
    run_row(pool, x + first * row_bytes, height, y + row * w.out_w * channels);
  }
}

void run_integer_pool(const IntegerPool& pool, Index images, const std::uint8_t* x, std::uint8_t* y, Part part) {
  switch (pool.kind) {
    case IntegerPool::Maximum: return pool_codes<IntegerPool::Maximum>(pool, images, x, y, part);
    case IntegerPool::Average: return pool_codes<IntegerPool::Average>(pool, images, x, y, part);
    case IntegerPool::Mean: return pool_codes<IntegerPool::Mean>(pool, images, x, y, part);
  }
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_integer_add);
HWY_EXPORT(run_integer_pool);

void integer_add(const IntegerAdd& add, Index count, const std::uint8_t* a, const std::uint8_t* b, std::uint8_t* y) {
  HWY_DYNAMIC_DISPATCH(run_integer_add)(add, count, a, b, y);
}

void integer_pool(const IntegerPool& pool, Index images, const std::uint8_t* x, std::uint8_t* y, Part part) {
  HWY_DYNAMIC_DISPATCH(run_integer_pool)(pool, images, x, y, part);
}

}  // namespace circlet::kernels
#endif
