#include "model/tensor_type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "base/diagnostic.h"

namespace circlet {
namespace {

static_assert(std::endian::native == std::endian::little, "model files are little-endian");

enum class Family { Float, Integer, Other };

struct TypeInfo {
  std::string_view name;
  int bits = 0;
  Family family = Family::Other;
};

// From MxInt8 on, in the order of TensorType.
constexpr auto types = std::to_array<TypeInfo>({
    {"MXINT8"},
    {"MXFP4"},
    {"GGML_Q8_1"},
    {"GGML_Q8_0"},
    {"GGML_Q4_1"},
    {"GGML_Q4_0"},
    {"UINT4", 4, Family::Integer},
    {"FLOAT32", 32, Family::Float},
    {"FLOAT16", 16, Family::Float},
    {"INT32", 32, Family::Integer},
    {"UINT8", 8, Family::Integer},
    {"INT64", 64, Family::Integer},
    {"STRING"},
    {"BOOL", 8},
    {"INT16", 16, Family::Integer},
    {"COMPLEX64", 64},
    {"INT8", 8, Family::Integer},
    {"FLOAT64", 64, Family::Float},
    {"COMPLEX128", 128},
    {"UINT64", 64, Family::Integer},
    {"RESOURCE"},
    {"VARIANT"},
    {"UINT32", 32, Family::Integer},
    {"UINT16", 16, Family::Integer},
    {"INT4", 4, Family::Integer},
    {"BFLOAT16", 16, Family::Float},
    {"INT2", 2, Family::Integer},
    {},
    {"FLOAT8_E4M3FN", 8},
    {"FLOAT8_E5M2", 8},
});

TypeInfo info_of(TensorType type) {
  const std::size_t row = static_cast<int>(type) - static_cast<int>(TensorType::MxInt8);
  return row < types.size() ? types[row] : TypeInfo{};
}

// A cast that saturates, and takes NaN to 0, where a plain one would be undefined.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

// Each codec gets and sets element i of a byte array.

template <class T>
struct Plain {
  static T get(const std::byte* from, std::size_t i) {
    T value;
    std::memcpy(&value, from + i * sizeof(T), sizeof(T));
    return value;
  }
  static void set(std::byte* to, std::size_t i, auto value) {
    const T stored = convert<T>(value);
    std::memcpy(to + i * sizeof(T), &stored, sizeof(T));
  }
};

struct Truth {
  static bool get(const std::byte* from, std::size_t i) { return from[i] != std::byte{0}; }
  static void set(std::byte* to, std::size_t i, auto value) { to[i] = static_cast<std::byte>(value != 0); }
};

// Several to a byte, the earliest in the low bits. Elements must be set in order.
template <int Bits, int Lowest>
struct Packed {
  static constexpr int per_byte = 8 / Bits, mask = (1 << Bits) - 1;

  static int get(const std::byte* from, std::size_t i) {
    return (((std::to_integer<int>(from[i / per_byte]) >> (i % per_byte * Bits)) - Lowest) & mask) + Lowest;
  }
  template <class T>
  static void set(std::byte* to, std::size_t i, T value) {
    if constexpr (std::is_floating_point_v<T>) value = std::clamp<T>(value, Lowest, Lowest + mask);
    const auto bits = static_cast<std::byte>(convert<int>(value) & mask);
    to[i / per_byte] = i % per_byte == 0 ? bits : to[i / per_byte] | bits << (i % per_byte * Bits);
  }
};

// Drops the low `count` bits, rounding to the nearest even result.
std::uint32_t round_off(std::uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

struct Half {
  static constexpr std::uint32_t infinity = 0x7c00, nan = 0x7e00;
  static constexpr std::uint32_t exponent_gap = (127 - 15) << 23;

  static float get(const std::byte* from, std::size_t i) {
    const std::uint32_t bits = Plain<std::uint16_t>::get(from, i), magnitude = bits & 0x7fff;
    float value = std::bit_cast<float>((magnitude << 13) + exponent_gap);
    if (magnitude < 0x400) value = static_cast<float>(magnitude) * 0x1p-24F;
    if (magnitude >= infinity) value = std::bit_cast<float>(magnitude << 13 | 0x7f800000);
    return bits == magnitude ? value : -value;
  }
  static void set(std::byte* to, std::size_t i, float value) {
    const float magnitude = std::fabs(value);
    std::uint32_t bits = nan;
    if (magnitude < 0x1p-14F) bits = std::lrint(magnitude * 0x1p24F);
    if (magnitude >= 0x1p-14F) {
      bits = std::min(round_off(std::bit_cast<std::uint32_t>(magnitude) - exponent_gap, 13), infinity);
    }
    Plain<std::uint16_t>::set(to, i, std::signbit(value) ? bits | 0x8000 : bits);
  }
};

struct BrainFloat {
  static float get(const std::byte* from, std::size_t i) {
    return std::bit_cast<float>(std::uint32_t{Plain<std::uint16_t>::get(from, i)} << 16);
  }
  static void set(std::byte* to, std::size_t i, float value) {
    Plain<std::uint16_t>::set(to, i, std::isnan(value) ? 0x7fc0 : round_off(std::bit_cast<std::uint32_t>(value), 16));
  }
};

template <class Visit>
void with_codec(TensorType type, Visit visit) {
  switch (type) {
    case TensorType::Float16: return visit(Half{});
    case TensorType::BFloat16: return visit(BrainFloat{});
    case TensorType::Float32: return visit(Plain<float>{});
    case TensorType::Float64: return visit(Plain<double>{});
    case TensorType::Int2: return visit(Packed<2, -2>{});
    case TensorType::Int4: return visit(Packed<4, -8>{});
    case TensorType::Int8: return visit(Plain<std::int8_t>{});
    case TensorType::Int16: return visit(Plain<std::int16_t>{});
    case TensorType::Int32: return visit(Plain<std::int32_t>{});
    case TensorType::Int64: return visit(Plain<std::int64_t>{});
    case TensorType::UInt4: return visit(Packed<4, 0>{});
    case TensorType::UInt8: return visit(Plain<std::uint8_t>{});
    case TensorType::UInt16: return visit(Plain<std::uint16_t>{});
    case TensorType::UInt32: return visit(Plain<std::uint32_t>{});
    case TensorType::UInt64: return visit(Plain<std::uint64_t>{});
    case TensorType::Bool: return visit(Truth{});
    default: fail(Code::TypeMismatch, "expected a type that holds numbers, found {}", to_string(type));
  }
}

// The loops take their operands as arguments, where stores cannot alias them, so that they vectorize.

template <class Codec, class T>
void decode_with(Codec, const std::byte* from, std::span<T> out) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = convert<T>(Codec::get(from, i));
}

template <class Codec, class T>
void encode_with(Codec, std::span<const T> values, std::byte* to) {
  for (std::size_t i = 0; i < values.size(); ++i) Codec::set(to, i, values[i]);
}

}  // namespace

std::string to_string(TensorType type) {
  const std::string_view name = info_of(type).name;
  return name.empty() ? std::to_string(static_cast<int>(type)) : std::string(name);
}

bool is_known(TensorType type) { return !info_of(type).name.empty(); }
int bits_per_element(TensorType type) { return info_of(type).bits; }
bool is_float(TensorType type) { return info_of(type).family == Family::Float; }
bool is_block_format(TensorType type) {
  using enum TensorType;
  return type == MxInt8 || type == MxFp4 || type == GgmlQ8_1 || type == GgmlQ8_0 || type == GgmlQ4_1 ||
         type == GgmlQ4_0;
}

bool is_integer(TensorType type) { return info_of(type).family == Family::Integer; }

void decode(TensorType type, const std::byte* from, std::span<float> out) {
  with_codec(type, [&](auto codec) { decode_with(codec, from, out); });
}

void decode(TensorType type, const std::byte* from, std::span<std::int64_t> out) {
  with_codec(type, [&](auto codec) { decode_with(codec, from, out); });
}

void encode(TensorType type, std::span<const float> values, std::byte* to) {
  with_codec(type, [&](auto codec) { encode_with(codec, values, to); });
}

void encode(TensorType type, std::span<const std::int64_t> values, std::byte* to) {
  with_codec(type, [&](auto codec) { encode_with(codec, values, to); });
}

}  // namespace circlet
