// Integer tensors hold indexes and shapes. They are small, so plain loops serve.
#include "kernels/binary.h"
#include "simd/integer_math.h"
#include "simd/planes.h"

namespace circlet::kernels {
namespace {

std::int64_t apply(Binary function, std::int64_t a, std::int64_t b) {
  switch (function) {
    case Binary::Add: return wrapping::add(a, b);
    case Binary::Subtract: return wrapping::subtract(a, b);
    case Binary::Multiply: return wrapping::multiply(a, b);
    case Binary::Divide: return wrapping::divide(a, b);
    case Binary::SquaredDifference: return wrapping::power(wrapping::subtract(a, b), 2);
    case Binary::Maximum: return std::max(a, b);
    case Binary::Minimum: return std::min(a, b);
    case Binary::Power: return wrapping::power(a, b);
    case Binary::FloorDivide: return wrapping::floor_divide(a, b);
    case Binary::FloorModulo: return wrapping::floor_modulo(a, b);
    case Binary::Equal: return a == b;
    case Binary::NotEqual: return a != b;
    case Binary::Less: return a < b;
    case Binary::LessEqual: return a <= b;
    case Binary::Atan2: break;
  }
  return 0;
}

}  // namespace

void binary(Binary function, const Loop& loop, std::int64_t* out, const std::int64_t* a, const std::int64_t* b) {
  for_each_element(loop, [=](const Loop::PerOperand& at) { out[at[0]] = apply(function, a[at[1]], b[at[2]]); });
}

void select(const Loop& loop, std::int64_t* out, const float* condition, const std::int64_t* a, const std::int64_t* b) {
  for_each_element(loop, [=](const Loop::PerOperand& at) { out[at[0]] = condition[at[1]] != 0 ? a[at[2]] : b[at[3]]; });
}

}  // namespace circlet::kernels
