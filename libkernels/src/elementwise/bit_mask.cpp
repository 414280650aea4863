#include "kernels/bit_mask.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "elementwise/bit_mask.cpp"
#include <hwy/foreach_target.h>

#include "simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// Highway reads and writes a mask as up to eight little-endian bytes.
using MaskBytes = std::uint64_t;

void run_pack_mask(Clamp open, Index count, const float* y, std::uint32_t* mask) {
  for (Index first = 0; first < count; first += mask_word_bits) {
    std::uint32_t word = 0;
    for (Index i = first; i < std::min(count, first + mask_word_bits); i += lanes) {
      const Vector value = i + lanes <= count ? load(y + i) : load_first(y + i, count - i);
      const auto closed = hn::Or(hn::Le(value, splat(open.low)), hn::Ge(value, splat(open.high)));
      MaskBytes bits = 0;
      hn::StoreMaskBits(floats, hn::Not(closed), reinterpret_cast<std::uint8_t*>(&bits));
      word |= static_cast<std::uint32_t>(bits) << (i - first);
    }
    *mask++ = word;
  }
}

void run_apply_mask(Index count, const std::uint32_t* mask, const float* dy, float* dx) {
  for (Index i = 0; i < count; i += lanes) {
    const MaskBytes bits = mask[i / mask_word_bits] >> i % mask_word_bits;
    const auto open = hn::LoadMaskBits(floats, reinterpret_cast<const std::uint8_t*>(&bits));
    if (i + lanes <= count) {
      store(hn::IfThenElseZero(open, load(dy + i)), dx + i);
    } else {
      store_first(hn::IfThenElseZero(open, load_first(dy + i, count - i)), dx + i, count - i);
    }
  }
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_pack_mask);
HWY_EXPORT(run_apply_mask);

void pack_mask(Clamp open, Index count, const float* y, std::uint32_t* mask) {
  HWY_DYNAMIC_DISPATCH(run_pack_mask)(open, count, y, mask);
}

void apply_mask(Index count, const std::uint32_t* mask, const float* dy, float* dx) {
  HWY_DYNAMIC_DISPATCH(run_apply_mask)(count, mask, dy, dx);
}

}  // namespace circlet::kernels
#endif
