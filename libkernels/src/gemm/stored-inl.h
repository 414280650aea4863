// Reads the numbers that a packed matrix stores, one or a vector at a time.
#if defined(CIRCLET_STORED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_STORED_INL_H
#undef CIRCLET_STORED_INL_H
#else
#define CIRCLET_STORED_INL_H
#endif

#include <bit>
#include <cstring>

#include "kernels/packed.h"
#include "simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

template <class T>
HWY_INLINE T read_as(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// No step meets a subnormal float, which workers flush to zero.
inline float from_half(std::uint32_t half) {
  const std::uint32_t magnitude = half & 0x7FFF, rebias = magnitude >= 0x7C00 ? 224 : 112;
  const float value = magnitude < 0x400 ? static_cast<float>(magnitude) * 0x1p-24F
                                        : std::bit_cast<float>((magnitude << 13) + (rebias << 23));
  return half == magnitude ? value : -value;
}

// The stored number at an index, before any scale.
template <Packing Type>
HWY_INLINE float stored_at(const std::byte* data, Index at) {
  if constexpr (Type == Packing::Int8) return read_as<std::int8_t>(data + at);
  if constexpr (Type == Packing::UInt8) return read_as<std::uint8_t>(data + at);
  if constexpr (Type == Packing::Int4) return ((std::to_integer<int>(data[at / 2] >> at % 2 * 4) & 15) ^ 8) - 8;
  if constexpr (Type == Packing::UInt4) return std::to_integer<int>(data[at / 2] >> at % 2 * 4) & 15;
  if constexpr (Type == Packing::Int2) return ((std::to_integer<int>(data[at / 4] >> at % 4 * 2) & 3) ^ 2) - 2;
  if constexpr (Type == Packing::Float16) return from_half(read_as<std::uint16_t>(data + 2 * at));
  if constexpr (Type == Packing::Float32) return read_as<float>(data + 4 * at);
}

template <class T>
HWY_INLINE auto load_narrow(const std::byte* from) {
  return hn::LoadU(hn::Rebind<T, Floats>{}, reinterpret_cast<const T*>(from));
}

// A vector of them. `at` starts a byte.
template <Packing Type>
HWY_INLINE Vector stored_from(const std::byte* data, Index at) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  float values[lanes];
  for (Index i = 0; i < lanes; ++i) values[i] = stored_at<Type>(data, at + i);
  return load(values);
#else
  if constexpr (Type == Packing::Int8 || Type == Packing::UInt8) {
    using Code = std::conditional_t<Type == Packing::Int8, std::int8_t, std::uint8_t>;
    return hn::ConvertTo(floats, hn::PromoteTo(integers, load_narrow<Code>(data + at)));
  } else if constexpr (bits_of(Type) < 8) {
    // Each lane takes the word that holds its code, and shifts that to the top and back for its sign.
    constexpr int bits = bits_of(Type);
    constexpr hn::RebindToUnsigned<Floats> words;
    alignas(64) static constexpr std::uint32_t to_top[2][16]{
        {28, 24, 20, 16, 12, 8, 4, 0, 28, 24, 20, 16, 12, 8, 4, 0},
        {30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0}};
    std::uint32_t held[2]{};
    std::memcpy(held, data + (at * bits >> 3), lanes * bits / 8);
    const auto spread = hn::IfThenElse(hn::FirstN(words, 32 / bits), hn::Set(words, held[0]), hn::Set(words, held[1]));
    const auto top = hn::Shl(spread, hn::Load(words, to_top[bits == 4 ? 0 : 1]));
    return hn::ConvertTo(floats, is_unsigned(Type) ? hn::BitCast(integers, hn::ShiftRight<32 - bits>(top))
                                                   : hn::ShiftRight<32 - bits>(hn::BitCast(integers, top)));
  } else if constexpr (Type == Packing::Float16) {
    return hn::PromoteTo(floats, load_narrow<hwy::float16_t>(data + 2 * at));
  } else {
    return load_narrow<float>(data + 4 * at);
  }
#endif
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
