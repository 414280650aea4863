// Functions of one element, comparisons and conversions.
#include <cmath>

#include "support/operator_case.h"

namespace circlet::test {
namespace {

using enum TensorType;

OperatorCase function(const char* type, double low, double high, double (*oracle)(double)) {
  return {type, {}, {reals({2, 19}, low, high)}, [oracle](const NdArrays& in) { return map(in[0], oracle); }};
}

OperatorCase step(const char* type, const std::vector<double>& expected) {
  return {type, {}, {reals_of({5}, {-1.5, -0.25, 0, 2.5, 3.75})}, expect({5}, expected), {.no_gradient = {0}}};
}

const Cases math_cases("math", [] {
  const OperandSpec whole = integers_of({3}, {-3, 0, 2});
  return CaseList{
      function("ABS", -2, 2, [](double x) { return std::abs(x); }),
      function("NEG", -2, 2, [](double x) { return -x; }),
      function("SQUARE", -2, 2, [](double x) { return x * x; }),
      function("SQRT", 0.1, 9, [](double x) { return std::sqrt(x); }),
      function("RSQRT", 0.1, 9, [](double x) { return 1 / std::sqrt(x); }),
      function("EXP", -3, 3, [](double x) { return std::exp(x); }),
      function("LOG", 0.1, 9, [](double x) { return std::log(x); }),
      function("SIN", -7, 7, [](double x) { return std::sin(x); }),
      function("COS", -7, 7, [](double x) { return std::cos(x); }),
      step("SIGN", {-1, -1, 0, 1, 1}),
      step("FLOOR", {-2, -1, 0, 2, 3}),
      step("CEIL", {-1, 0, 0, 3, 4}),
      step("ROUND", {-2, 0, 0, 2, 4}),
      {"ABS", {}, {whole}, expect({3}, {3, 0, 2})},
      {"NEG", {}, {whole}, expect({3}, {3, 0, -2})},
      {"SIGN", {}, {whole}, expect({3}, {-1, 0, 1})},
      {"SQUARE", {}, {whole}, expect({3}, {9, 0, 4})},
      {"SQRT", {}, {whole}, Code::TypeMismatch},
  };
});

OperandSpec bools(const Shape& shape) { return integers(shape, 0, 1, Bool); }

template <class Predicate>
void add_predicate(CaseList& list, const char* type, std::initializer_list<TensorType> types = {Float32, Int32}) {
  const auto oracle = [](const NdArrays& in) { return zip(in[0], in[1], Predicate()); };
  for (const TensorType operands : types) {
    list.push_back({type,
                    {},
                    {integers_of({2, 1}, {0, 1}, operands), integers_of({3}, {1, 0, 1}, operands)},
                    oracle,
                    {.outputs = {{Bool}}, .no_gradient = InputSet::all()}});
  }
  list.push_back({type, {}, {reals({2}), reals({2})}, Code::TypeMismatch});
}

NdArray select(const NdArrays& in) {
  return tabulate(zip(zip(in[0], in[1], std::plus()), in[2], std::plus()).shape,
                  [&](const Shape& at) { return in[in[0].broadcast_at(at) != 0 ? 1 : 2].broadcast_at(at); });
}

NdArray select_rows(NdArrays in) {
  in[0].shape.push_back(1);
  return select(in);
}

const Cases comparison_cases("comparison", [] {
  const CaseDetails real = {.outputs = {{Float32}}};
  CaseList list{
      {"LOGICAL_NOT", {}, {integers_of({2}, {0, 1}, Bool)}, expect({2}, {1, 0})},
      {"SELECT", {}, {bools({2, 3}), reals({2, 3}), reals({2, 3})}, select, real},
      {"SELECT", {}, {bools({}), reals({2, 3}), reals({2, 3})}, select, real},
      {"SELECT", {}, {bools({3}), reals({3, 3}), reals({3, 3})}, select_rows, real},
      {"SELECT", {}, {bools({3}), reals({2, 3}), reals({2, 3})}, Code::ShapeMismatch, real},
      {"SELECT_V2", {}, {bools({3}), reals({2, 1}), reals({})}, select, real},
      {"SELECT_V2", {}, {bools({2, 1}), integers({3}, -9, 9), integers({3}, -9, 9)}, select, {.outputs = {{Int32}}}},
      {"SELECT_V2", {}, {bools({2}), reals({3}), reals({})}, Code::ShapeMismatch, real},
      {"SELECT_V2", {}, {reals({2}), reals({2}), reals({2})}, Code::TypeMismatch},
  };
  add_predicate<std::equal_to<>>(list, "EQUAL");
  add_predicate<std::not_equal_to<>>(list, "NOT_EQUAL");
  add_predicate<std::less<>>(list, "LESS");
  add_predicate<std::less_equal<>>(list, "LESS_EQUAL");
  add_predicate<std::greater<>>(list, "GREATER");
  add_predicate<std::greater_equal<>>(list, "GREATER_EQUAL");
  add_predicate<std::logical_and<>>(list, "LOGICAL_AND", {Bool});
  add_predicate<std::logical_or<>>(list, "LOGICAL_OR", {Bool});
  return list;
});

OperatorCase bucketize(const std::vector<double>& boundaries, const OperandSpec& x, const Outcome& outcome) {
  return {"BUCKETIZE",
          {"BucketizeOptions", {{"boundaries", boundaries}}},
          {x},
          outcome,
          {.outputs = {{Int32}}, .no_gradient = {0}}};
}

const Cases bucket_cases("buckets", [] {
  return CaseList{
      bucketize({0, 10, 10, 100}, reals_of({2, 3}, {-5, 0, 9.5, 10, 100, 1e4}), expect({2, 3}, {0, 1, 1, 3, 4, 4})),
      bucketize({-0.5, 2}, integers_of({3}, {-1, 0, 2}, Int64), expect({3}, {0, 1, 2})),
      bucketize({}, reals_of({}, {3}), expect({}, {0})),
      bucketize({2, 1}, reals({2}), Code::BadOption),
      bucketize({1}, bools({2}), Code::TypeMismatch),
  };
});

OperatorCase cast(const OperandSpec& from, TensorType to, const std::vector<double>& expected) {
  return {"CAST", {}, {from}, expect(from.shape, expected), {.outputs = {{to}}, .no_gradient = {0}}};
}

Options grid(double min, double max, Index bits) {
  return {"FakeQuantOptions", {{"min", min}, {"max", max}, {"num_bits", bits}}};
}

// The listed values at the listed point, with the slopes of a straight-through estimate around it.
Outcome straight_through(const std::vector<double>& point, const std::vector<double>& values,
                         const std::vector<double>& slopes) {
  return [=](const NdArrays& in) {
    return tabulate(in[0].shape,
                    [&](const Shape& at) { return values[at[0]] + slopes[at[0]] * (in[0][at] - point[at[0]]); });
  };
}

const Cases conversion_cases("conversion", [] {
  const std::vector<double> around = {-3, -0.75, 0.25, 1.625, 5};
  const std::vector<double> fine = {2049.25, 0.5};
  return CaseList{
      cast(reals_of({3}, {-1.75, 0.5, 2.75}), Int32, {-1, 0, 2}),
      cast(reals_of({4}, {-25, 3.75, 200, 365}), UInt8, {0, 3, 200, 255}),
      cast(reals_of({3}, {-200, -3.75, 200}), Int8, {-128, -3, 127}),
      cast(reals_of({3}, {-3e9, 3e9, NAN}), Int32, {-2147483648.0, 2147483647, 2147483647}),
      {"ADD", {}, {integers_of({1}, {2147483647}), integers_of({1}, {5})}, expect({1}, {-2147483644})},
      {"MUL", {}, {integers_of({1}, {1073741832}), integers_of({1}, {4})}, expect({1}, {32})},
      cast(reals_of({3}, {-0.5, 0, 2}), Bool, {1, 0, 1}),
      cast(integers_of({3}, {-1, 128, 300}), UInt8, {255, 128, 44}),
      cast(integers_of({3}, {-1, 128, 300}), Int8, {-1, -128, 44}),
      cast(integers_of({2}, {4294967301, -7}, Int64), Int32, {5, -7}),
      cast(integers_of({2}, {256, 0}), Bool, {1, 0}),
      cast(integers_of({2}, {-3, 4}), Float32, {-3, 4}),
      cast(integers_of({2}, {1, 0}, Bool), Int64, {1, 0}),
      {"CAST", {}, {reals_of({2}, fine)}, straight_through(fine, {2050, 0.5}, {1, 1}), {.outputs = {{Float16}}}},
      {"FAKE_QUANT",
       grid(-1.25, 1.75, 2),
       {reals_of({5}, around)},
       straight_through(around, {-1, -1, 0, 2, 2}, {0, 1, 1, 1, 0})},
      {"FAKE_QUANT", grid(1, 1, 8), {reals({2})}, Code::BadOption},
      {"FAKE_QUANT", grid(0, 1, 40), {reals({2})}, Code::BadOption},
  };
});

}  // namespace
}  // namespace circlet::test
