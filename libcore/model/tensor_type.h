// The files' element types, and conversion from and to them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace circlet {

// With the files' numbers. The negative ones exist only in circle.
enum class TensorType : std::int8_t {
  MxInt8 = -7,
  MxFp4,
  GgmlQ8_1,
  GgmlQ8_0,
  GgmlQ4_1,
  GgmlQ4_0,
  UInt4,
  Float32,
  Float16,
  Int32,
  UInt8,
  Int64,
  String,
  Bool,
  Int16,
  Complex64,
  Int8,
  Float64,
  Complex128,
  UInt64,
  Resource,
  Variant,
  UInt32,
  UInt16,
  Int4,
  BFloat16,
  Int2,
  // 20 is tflite's number for UInt4.
  Float8E4M3 = 21,
  Float8E5M2,
};

inline constexpr int tflite_uint4 = 20;

// As the schema spells it, "FLOAT32"; the number, for a type that is not in the schema.
std::string to_string(TensorType type);

// Whether the schema has it.
bool is_known(TensorType type);

// 0 where elements have no fixed size (strings, resources, block formats) or the type is unknown.
int bits_per_element(TensorType type);

bool is_float(TensorType type);
bool is_integer(TensorType type);
// MX and GGML, whose blocks of elements carry their own scales.
bool is_block_format(TensorType type);
// circlet reads and writes these, but does not decode them.
inline bool is_float8(TensorType type) { return type == TensorType::Float8E4M3 || type == TensorType::Float8E5M2; }

inline bool is_complex(TensorType type) { return type == TensorType::Complex64 || type == TensorType::Complex128; }
// Of a complex type's two parts.
inline TensorType part_type(TensorType complex) {
  return complex == TensorType::Complex64 ? TensorType::Float32 : TensorType::Float64;
}

// Floats, integers and bools: what the conversions below take.
inline bool is_numeric(TensorType type) { return is_float(type) || is_integer(type) || type == TensorType::Bool; }

// Convert out.size() little-endian elements of any alignment. Floats become integers by truncating and saturating.
void decode(TensorType type, const std::byte* from, std::span<float> out);
void decode(TensorType type, const std::byte* from, std::span<std::int64_t> out);

// The reverse. Narrow floats round to the nearest even value, floats saturate in integer types, and integers wrap.
void encode(TensorType type, std::span<const float> values, std::byte* to);
void encode(TensorType type, std::span<const std::int64_t> values, std::byte* to);

template <class Values>
std::vector<std::byte> encoded(TensorType type, const Values& values) {
  std::vector<std::byte> bytes((values.size() * bits_per_element(type) + 7) / 8);
  encode(type, values, bytes.data());
  return bytes;
}

}  // namespace circlet
