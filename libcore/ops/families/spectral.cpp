// The Fourier transform, and the operators that lead from complex numbers back to reals.
#include <bit>

#include "ops/checks.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/complex.h"
#include "primitives/constant.h"
#include "primitives/movement.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

constexpr Index longest_transform = Index{1} << 24;

// Inputs: reals, and the lengths of the transform along their last two axes.
void configure_rfft2d(Op& op) {
  const Operand x = op.input(0);
  require_type(x, {TensorType::Float32});
  require_type(op.input(1), {TensorType::Int32});
  require_type(op.output(), {TensorType::Complex64});
  require_rank(x, 2, limits::rank);
  require_shape(op.input(1), {2});
  const Shape lengths = op.constant(1);
  for (const Index length : lengths) {
    require(length > 0 && std::has_single_bit(static_cast<std::uint64_t>(length)), Code::BadOption,
            "a length of the transform is {}; expected a power of two", length);
    require(length <= longest_transform, Code::LimitExceeded, "a length of the transform is {}; the limit is {}",
            length, longest_transform);
  }
  Shape shape = x.shape;
  shape[x.rank() - 2] = lengths[0];
  shape.back() = lengths[1] / 2 + 1;
  op.set_shape(shape);
}

// The input is cut to the lengths, or padded to them with zeros.
void lower_rfft2d(Lowering& op) {
  const Shape lengths = op.constant(1);
  Value x = op.value(0);
  Strided kept = Strided::whole(x.shape());
  Shape padding(x.rank());
  for (const int i : {0, 1}) {
    const int axis = x.rank() - 2 + i;
    kept = kept.sliced(axis, 0, std::min(x.shape()[axis], lengths[i]));
    padding[axis] = lengths[i] - kept.shape[axis];
  }
  x = view(x, kept);
  op.set(real_fourier_2d(pad(x, Shape(x.rank()), padding)));
}

void configure_complex_to_real(Op& op) {
  require_type(op.input(0), {TensorType::Complex64, TensorType::Complex128});
  require_type(op.output(), {part_type(op.input(0).type())});
  op.set_shape(op.input(0).shape);
}

Value real_part(Value z) { return part_of(z, ComplexPart::Real); }
Value imaginary_part(Value z) { return part_of(z, ComplexPart::Imaginary); }

// Silence has a magnitude of 0, where the root's slope is infinite. The gradient is 0 there, as in TensorFlow.
Value magnitude(Value z) {
  const Value real_power = square(real_part(z));
  const Value power = real_power + square(imaginary_part(z));
  const Value root = unary(kernels::Unary::Sqrt, select(power, power, scalar(power, 1)));
  return select(power, root, scalar(power, 0));
}

template <Value (*function)(Value)>
OperatorDefinition complex_to_real(std::string_view type) {
  return {.type = type,
          .configure = configure_complex_to_real,
          .lower = [](Lowering& op) { op.set(function(op.value(0))); },
          .on_complex = OnComplex::Whole};
}

}  // namespace

Family spectral_operators() {
  return {
      {.type = "RFFT2D",
       .inputs = 2,
       .configure = configure_rfft2d,
       .lower = lower_rfft2d,
       .limits = "The lengths are powers of two, and must not depend on the data.",
       .on_complex = OnComplex::Whole},
      complex_to_real<real_part>("REAL"),
      complex_to_real<imaginary_part>("IMAG"),
      complex_to_real<magnitude>("COMPLEX_ABS"),
  };
}

}  // namespace circlet
