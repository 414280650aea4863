#include <cmath>
#include <complex>
#include <numbers>
#include <random>

#include "catch.h"
#include "support/case_trial.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

using Complex = std::complex<double>;
constexpr TensorType complex64 = TensorType::Complex64;

// Oracles see complex numbers as pairs, along a last axis.
OperandSpec complexes(Shape shape, TensorType type = complex64) {
  shape.push_back(2);
  return {.type = type, .shape = shape, .low = -1, .high = 1};
}

Shape less_last(const Shape& shape) { return {shape.begin(), shape.end() - 1}; }

Complex complex_at(const NdArray& pairs, Shape index) {
  index.push_back(0);
  const double real = pairs.broadcast_at(index);
  index.back() = 1;
  return {real, pairs.broadcast_at(index)};
}

NdArray tabulate_complex(Shape shape, const std::function<Complex(const Shape&)>& element) {
  shape.push_back(2);
  return tabulate(shape, [&](const Shape& at) {
    const Complex z = element(less_last(at));
    return at.back() == 0 ? z.real() : z.imag();
  });
}

// Of [planes, rows, columns].
NdArray plain_rfft2d(const NdArrays& in) {
  const NdArray& x = in[0];
  const Shape lengths = in[1].integers();
  return tabulate_complex({x.shape[0], lengths[0], lengths[1] / 2 + 1}, [&](const Shape& at) {
    Complex total;
    for_each_index({std::min(x.shape[1], lengths[0]), std::min(x.shape[2], lengths[1])}, [&](const Shape& from) {
      const double turns = static_cast<double>(at[1] * from[0]) / static_cast<double>(lengths[0]) +
                           static_cast<double>(at[2] * from[1]) / static_cast<double>(lengths[1]);
      total += x[{at[0], from[0], from[1]}] * std::polar(1.0, -2 * std::numbers::pi * turns);
    });
    return total;
  });
}

Outcome real_from_each(double (*function)(Complex)) {
  return [function](const NdArrays& in) {
    return tabulate(less_last(in[0].shape), [&](const Shape& at) { return function(complex_at(in[0], at)); });
  };
}

const Cases spectral_cases("spectral", [] {
  const CaseDetails to_complex{.outputs = {{complex64}}}, to_real{.outputs = {{TensorType::Float32}}};
  const Outcome real = real_from_each([](Complex z) { return z.real(); });
  const Outcome magnitude = real_from_each([](Complex z) { return std::abs(z); });
  const auto product = [](const NdArrays& in) {
    return tabulate_complex({2, 3}, [&](const Shape& at) { return complex_at(in[0], at) * complex_at(in[1], at); });
  };
  const auto difference = [](const NdArrays& in) { return zip(in[0], in[1], std::minus()); };
  const auto widened = [](const NdArrays& in) {
    return tabulate_complex({3}, [&](const Shape& at) { return Complex(in[0][at]); });
  };
  const auto transposed = [](const NdArrays& in) {
    return tabulate_complex({3, 2}, [&](const Shape& at) { return complex_at(in[0], {at[1], at[0]}); });
  };
  const auto halves = [](const NdArrays& in) {
    const auto row = [&](Index first) {
      return tabulate_complex({3}, [&](const Shape& at) { return complex_at(in[0], {first, at[0]}); });
    };
    return NdArrays{row(0), row(1)};
  };
  return CaseList{
      {"RFFT2D", {}, {reals({3, 1, 16}), option({1, 16})}, plain_rfft2d, to_complex},
      {"RFFT2D", {}, {reals({2, 3, 11}), option({4, 8})}, plain_rfft2d, to_complex},
      {"RFFT2D", {}, {reals({1, 3, 3}), option({2, 4})}, plain_rfft2d, to_complex},
      {"RFFT2D", {}, {reals({1, 2, 2}), option({2, 2})}, plain_rfft2d, to_complex},
      {"RFFT2D", {}, {reals({2, 1, 2}), option({1, 1})}, plain_rfft2d, to_complex},
      {"RFFT2D", {}, {reals({1, 1, 6}), option({1, 6})}, Code::BadOption, to_complex},
      {"RFFT2D", {}, {reals({8}), option({1, 8})}, Code::RankMismatch, to_complex},
      {"REAL", {}, {complexes({2, 3})}, real, to_real},
      {"IMAG", {}, {complexes({2, 3})}, real_from_each([](Complex z) { return z.imag(); }), to_real},
      {"COMPLEX_ABS", {}, {complexes({2, 3})}, magnitude, to_real},
      {"COMPLEX_ABS", {}, {complexes({3}, TensorType::Complex128)}, magnitude, {.outputs = {{TensorType::Float64}}}},
      {"COMPLEX_ABS", {}, {reals({3})}, Code::TypeMismatch},
      {"CAST", {}, {complexes({3})}, real, to_real},
      {"CAST", {}, {reals({3})}, widened, to_complex},
      {"MUL", {}, {complexes({2, 3}), complexes({3})}, product},
      {"SUB", {}, {complexes({2, 3}), complexes({3})}, difference},
      {"TRANSPOSE", {}, {complexes({2, 3}), option({1, 0})}, transposed},
      {"UNPACK", {"UnpackOptions", {{"num", 2}, {"axis", 0}}}, {complexes({2, 3})}, halves},
      {"MAXIMUM", {}, {complexes({3}), complexes({3})}, Code::UnsupportedOperator},
  };
});

TEST_CASE("a window's gradient passes through a spectrum, and silence gives none") {
  const auto model_with = [](const NdArray& window) {
    ModelBuilder net;
    const int weights = net.constant(window);
    const int framed = net.op("MUL", {net.input({2, 1, 8}), weights});
    const int spectrum = net.op("RFFT2D", {framed, net.indexes({1, 8})}, {}, {complex64});
    const int flat = net.op("RESHAPE", {spectrum, net.indexes({2, 5})});
    const int turned = net.op("MUL", {flat, net.constant({{2}, {0.6, -0.3}}, complex64)});
    net.output(net.op("COMPLEX_ABS", {net.op("ADD", {turned, flat})}, {}, {TensorType::Float32}));
    return net.model();
  };
  std::mt19937 random(1);
  const NdArray window = draw({8}, 0.5, 1, random);
  const Samples inputs = {{draw({2, 1, 8}, -1, 1, random)}, {filled({2, 1, 8})}};
  const Samples targets(2, {filled({2, 5}, 1)});
  const auto at = [&](const NdArray& values) { return run_backward(model_with(values), {{0, 0}}, inputs, targets); };
  const NdArray gradient = at(window).of_tensor[0];
  for (std::size_t i = 0; i < window.values.size(); ++i) {
    NdArray above = window, below = window;
    above.values[i] += 0.01;
    below.values[i] -= 0.01;
    CHECK(gradient.values[i] == Approx((at(above).loss - at(below).loss) / 0.02).margin(5e-3));
  }
}

}  // namespace
}  // namespace circlet::test
