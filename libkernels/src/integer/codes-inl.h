// Vectors of codes and of their sums. Highway picks the target, but its release 1.0.3 has no dot product of bytes and
// its scalar target cannot split a lane, so these are the compiler's own vectors.
#if defined(CIRCLET_CODES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_CODES_INL_H
#undef CIRCLET_CODES_INL_H
#else
#define CIRCLET_CODES_INL_H
#endif

#include <bit>
#include <cstring>

#include "integer/layouts.h"
#include "kernels/cpu.h"
#include "simd/simd-inl.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

inline constexpr int vector_bytes = HWY_TARGET == HWY_AVX3 ? 64 : HWY_TARGET == HWY_AVX2 ? 32 : 16;
inline constexpr Index sum_lanes = vector_bytes / 4;

// Sums wrap around, since only the whole of one has to fit. Their lanes also carry the bytes or halves of a step.
using Sums = std::uint32_t __attribute__((vector_size(vector_bytes)));
using Signed = std::int32_t __attribute__((vector_size(vector_bytes)));
using Reals = float __attribute__((vector_size(vector_bytes)));
using Halves = std::int16_t __attribute__((vector_size(vector_bytes)));

template <class V>
HWY_INLINE V load_as(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
HWY_INLINE void store_as(V value, void* to) {
  std::memcpy(to, &value, sizeof value);
}

// lane_of_each() and half_of_each() widen as many bytes as a vector then holds. store_codes() writes the low bytes of
// the first `count` lanes, or of all. The masks that select everything keep GCC 12 from a false warning.
#if HWY_TARGET == HWY_AVX3

HWY_INLINE Sums lane_of_each(const std::uint8_t* bytes) {
  return reinterpret_cast<Sums>(_mm512_maskz_cvtepu8_epi32(0xFFFF, _mm_loadu_epi8(bytes)));
}
HWY_INLINE Halves half_of_each(const std::uint8_t* bytes) {
  return reinterpret_cast<Halves>(_mm512_cvtepu8_epi16(_mm256_loadu_epi8(bytes)));
}
HWY_INLINE Halves half_of_each(const std::int8_t* bytes) {
  return reinterpret_cast<Halves>(_mm512_cvtepi8_epi16(_mm256_loadu_epi8(bytes)));
}
HWY_INLINE Sums pair_products(Sums a, Sums b) {
  return reinterpret_cast<Sums>(_mm512_madd_epi16(reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b)));
}
HWY_INLINE void store_codes(Signed codes, std::uint8_t* to, Index count) {
  const __m128i bytes = _mm512_maskz_cvtepi32_epi8(0xFFFF, reinterpret_cast<__m512i>(codes));
  if (HWY_LIKELY(count >= sum_lanes)) return _mm_storeu_epi8(to, bytes);
  _mm_mask_storeu_epi8(to, static_cast<__mmask16>((1U << count) - 1), bytes);
}

#elif HWY_TARGET == HWY_AVX2

HWY_INLINE Sums lane_of_each(const std::uint8_t* bytes) {
  return reinterpret_cast<Sums>(_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(bytes))));
}
HWY_INLINE Halves half_of_each(const std::uint8_t* bytes) {
  return reinterpret_cast<Halves>(_mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes))));
}
HWY_INLINE Halves half_of_each(const std::int8_t* bytes) {
  return reinterpret_cast<Halves>(_mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes))));
}
HWY_INLINE Sums pair_products(Sums a, Sums b) {
  return reinterpret_cast<Sums>(_mm256_madd_epi16(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b)));
}
HWY_INLINE void store_codes(Signed codes, std::uint8_t* to, Index count) {
  const __m256i fours = _mm256_shuffle_epi8(reinterpret_cast<__m256i>(codes), _mm256_set1_epi32(0x0C080400));
  const __m128i bytes = _mm_unpacklo_epi32(_mm256_castsi256_si128(fours), _mm256_extracti128_si256(fours, 1));
  if (HWY_LIKELY(count >= sum_lanes)) return _mm_storel_epi64(reinterpret_cast<__m128i*>(to), bytes);
  auto rest = static_cast<std::uint64_t>(_mm_cvtsi128_si64(bytes));
  for (Index i = 0; i < count; ++i, rest >>= 8) to[i] = static_cast<std::uint8_t>(rest);
}

#else

using FourBytes = std::uint8_t __attribute__((vector_size(4)));
using EightBytes = std::uint8_t __attribute__((vector_size(8)));
using EightSignedBytes = std::int8_t __attribute__((vector_size(8)));

#if defined(__aarch64__)
HWY_INLINE Halves half_of_each(const std::uint8_t* bytes) { return reinterpret_cast<Halves>(vmovl_u8(vld1_u8(bytes))); }
HWY_INLINE Halves half_of_each(const std::int8_t* bytes) { return reinterpret_cast<Halves>(vmovl_s8(vld1_s8(bytes))); }
HWY_INLINE Sums lane_of_each(const std::uint8_t* bytes) {
  return reinterpret_cast<Sums>(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(load_as<std::uint32_t>(bytes))))));
}
HWY_INLINE Sums pair_products(Sums a, Sums b) {
  const auto x = reinterpret_cast<int16x8_t>(a), y = reinterpret_cast<int16x8_t>(b);
  return reinterpret_cast<Sums>(vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)));
}
HWY_INLINE FourBytes low_bytes(Signed codes) {
  const int16x4_t halves = vmovn_s32(reinterpret_cast<int32x4_t>(codes));
  return reinterpret_cast<FourBytes>(vget_lane_u32(vreinterpret_u32_s8(vmovn_s16(vcombine_s16(halves, halves))), 0));
}
#else
HWY_INLINE Halves half_of_each(const std::uint8_t* bytes) {
  return __builtin_convertvector(load_as<EightBytes>(bytes), Halves);
}
HWY_INLINE Halves half_of_each(const std::int8_t* bytes) {
  return __builtin_convertvector(load_as<EightSignedBytes>(bytes), Halves);
}
HWY_INLINE Sums lane_of_each(const std::uint8_t* bytes) { return Sums{bytes[0], bytes[1], bytes[2], bytes[3]}; }
HWY_INLINE Signed high_halves(Sums pairs) { return reinterpret_cast<Signed>(pairs) >> 16; }
HWY_INLINE Sums pair_products(Sums a, Sums b) {
  return reinterpret_cast<Sums>(high_halves(a << 16) * high_halves(b << 16) + high_halves(a) * high_halves(b));
}
HWY_INLINE FourBytes low_bytes(Signed codes) { return __builtin_convertvector(codes, FourBytes); }
#endif

HWY_INLINE void store_codes(Signed codes, std::uint8_t* to, Index count) {
  if (HWY_LIKELY(count >= sum_lanes)) return store_as(low_bytes(codes), to);
  for (Index i = 0; i < count; ++i) to[i] = static_cast<std::uint8_t>(codes[i]);
}

#endif

// The same, where only `available` bytes may be read.
HWY_INLINE Sums lane_of_each(const std::uint8_t* bytes, Index available) {
  if (HWY_LIKELY(available >= sum_lanes)) return lane_of_each(bytes);
  std::uint8_t padded[sum_lanes] = {};
  std::memcpy(padded, bytes, available);
  return lane_of_each(padded);
}

enum class Products {
  HalfSums,  // two to a lane, multiplied and then added
  HalfDots,  // the same in one instruction
  ByteDots,  // four activations and four signed weights to a lane
};

// What this target runs for each, so that it compiles none that it lacks.
inline constexpr Products half_dots = vector_bytes > 16 ? Products::HalfDots : Products::HalfSums;
inline constexpr Products byte_dots = vector_bytes > 16 || HWY_ARCH_ARM_A64 ? Products::ByteDots : Products::HalfSums;

inline Products products_for(const IntegerLayer& layer) {
  if (!has_dot_products(vector_bytes)) return Products::HalfSums;
  return layer.kind != IntegerLayer::Depthwise && weight_offset(layer) == 0 ? Products::ByteDots : Products::HalfDots;
}

// In assembly, so that the code around them need not be compiled for one more target.
template <Products Kind>
HWY_INLINE Sums add_products(Sums sums, Sums x, Sums weights) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (Kind == Products::ByteDots) asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(x), "v"(weights));
  if constexpr (Kind == Products::HalfDots) asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(x), "v"(weights));
  if constexpr (Kind != Products::HalfSums) return sums;
#elif HWY_TARGET == HWY_AVX2
  if constexpr (Kind == Products::ByteDots) asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(x), "x"(weights));
  if constexpr (Kind == Products::HalfDots) asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums) : "x"(x), "x"(weights));
  if constexpr (Kind != Products::HalfSums) return sums;
#elif defined(__aarch64__)
  if constexpr (Kind == Products::ByteDots) {
    asm(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(x), "w"(weights));
    return sums;
  }
#endif
  return sums + pair_products(x, weights);
}

HWY_INLINE Signed between(Signed value, Signed least, Signed most) {
  const Signed raised = value > least ? value : least;
  return raised < most ? raised : most;
}

// From sums to codes.
class Requantizer {
 public:
  HWY_INLINE explicit Requantizer(const ResultCodes& result)
      : least_(Signed{} + (whole_bits + result.least - result.zero)),
        most_(Signed{} + (whole_bits + result.most - result.zero)),
        zero_(Signed{} + result.zero) {}

  // Only the low byte of each lane is the code.
  HWY_INLINE Signed operator()(Sums sums, Reals multipliers) const {
    const Reals steps = __builtin_convertvector(reinterpret_cast<Signed>(sums), Reals) * multipliers;
    return between(reinterpret_cast<Signed>(steps + float_rounder), least_, most_) + zero_;
  }

 private:
  // The bits of floats that are far from it still compare as they should.
  static constexpr int whole_bits = std::bit_cast<int>(float_rounder);

  Signed least_, most_, zero_;
};

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
