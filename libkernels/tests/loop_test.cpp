// The kernels over loop nests, against element-by-element loops. Buffers have their exact sizes, for the sanitizers.
#include <algorithm>
#include <numeric>
#include <utility>

#include "kernel_test.h"
#include "kernels/binary.h"
#include "kernels/copy.h"
#include "kernels/reduce.h"

namespace circlet::kernels::test {
namespace {

using Floats = std::vector<float>;
using Integers = std::vector<std::int64_t>;

// How an operand may depart from a dense array of the loop's shape.
struct Freedom {
  bool broadcast = false;
  bool scattered = false;  // axes in any order, reversed or stepping by 2
};
constexpr Freedom dense, broadcast{.broadcast = true}, scattered{.scattered = true}, unrestricted{true, true};

struct Nest {
  Loop loop;
  Loop::PerOperand sizes{};
  std::vector<Loop::PerOperand> elements;  // worked out apart from `loop`, which merges axes
  int parts;

  Nest(std::mt19937& random, const std::vector<Freedom>& operands) : parts(random_between(random, 1, 3)) {
    const Index choices[] = {1, 2, 3, 4, 8, 16, 19, 37, 70};
    std::vector<Loop::Axis> axes(random_between(random, 0, 4));
    for (std::size_t i = 0; i < axes.size(); ++i) {
      axes[i].extent = choices[random_between(random, 0, i + 2 < axes.size() ? 2 : 8)];
    }
    for (std::size_t p = 0; p < operands.size(); ++p) lay_out(random, axes, p, operands[p]);
    elements = {loop.offset};
    for (const Loop::Axis& axis : axes) {
      loop.append(axis);
      for (Loop::PerOperand at : std::exchange(elements, {})) {
        for (Index i = 0; i < axis.extent; ++i) {
          elements.push_back(at);
          for (int p = 0; p < Loop::max_operands; ++p) at[p] += axis.stride[p];
        }
      }
    }
  }

  void lay_out(std::mt19937& random, std::vector<Loop::Axis>& axes, std::size_t p, Freedom freedom) {
    const auto one_in = [&](Index n) { return random_between(random, 1, n) == 1; };
    std::vector<int> inner_first(axes.size());
    std::iota(inner_first.rbegin(), inner_first.rend(), 0);
    if (freedom.scattered && one_in(2)) std::shuffle(inner_first.begin(), inner_first.end(), random);
    sizes[p] = 1;
    for (const int i : inner_first) {
      if (freedom.broadcast && one_in(3)) continue;
      axes[i].stride[p] = sizes[p] * (freedom.scattered && one_in(8) ? 2 : 1);
      const Index span = (axes[i].extent - 1) * axes[i].stride[p];
      sizes[p] += span;
      if (freedom.scattered && one_in(8)) {
        loop.offset[p] += span;
        axes[i].stride[p] *= -1;
      }
    }
  }

  // Small whole numbers, so that there are ties, and sums are exact in any order.
  Floats values(std::mt19937& random, int p) const {
    Floats result = random_floats(random, sizes[p], -3, 3);
    for (float& value : result) value = std::round(value);
    return result;
  }

  // Runs kernel(part of the loop, output) for each part, on a copy of `out`.
  template <class Element, class Kernel>
  std::vector<Element> run(std::vector<Element> out, Kernel kernel) const {
    for (int index = 0; index < parts; ++index) {
      Loop part = loop;
      part.narrow({index, parts});
      kernel(part, out.data());
    }
    return out;
  }
};

Integers whole(const Floats& values) { return {values.begin(), values.end()}; }

void plant(std::mt19937& random, Floats& values, float odd) {
  values[random_between(random, 0, values.size() - 1)] = odd;
}

double expected_binary(Binary function, double a, double b) {
  const bool unordered = std::isunordered(a, b);
  switch (function) {
    case Binary::Add: return a + b;
    case Binary::Subtract: return a - b;
    case Binary::Multiply: return a * b;
    case Binary::Divide: return a / b;
    case Binary::SquaredDifference: return (a - b) * (a - b);
    case Binary::Maximum: return unordered ? NAN : std::max(a, b);
    case Binary::Minimum: return unordered ? NAN : std::min(a, b);
    case Binary::Power: return std::pow(a, b);
    case Binary::FloorDivide: return std::floor(a / b);
    case Binary::FloorModulo: return a - b * std::floor(a / b);
    case Binary::Atan2: return std::atan2(a, b);
    case Binary::Equal: return a == b;
    case Binary::NotEqual: return a != b;
    case Binary::Less: return a < b;
    case Binary::LessEqual: break;
  }
  return a <= b;
}

TEST_CASE("binary functions broadcast, clamp, work in place and keep NaN", "[binary]") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto function = static_cast<Binary>(trial % (static_cast<int>(Binary::LessEqual) + 1));
    const bool in_place = trial % 4 == 0;
    const Clamp clamp = trial % 7 == 0 ? Clamp{0, 2} : Clamp{};
    CAPTURE(trial, function);
    const Nest nest(random, {dense, in_place ? dense : broadcast, broadcast});
    Floats a = nest.values(random, 1), b = nest.values(random, 2);

    if (function != Binary::Atan2) {
      Integers expected(nest.sizes[0]);
      for (const auto& at : nest.elements) {
        const double value = expected_binary(function, a[at[1]], b[at[2]]);
        expected[at[0]] = std::isfinite(value) ? static_cast<std::int64_t>(value) : 0;
      }
      REQUIRE(expected == nest.run(Integers(nest.sizes[0], 99), [&](const Loop& loop, std::int64_t* out) {
        binary(function, loop, out, whole(a).data(), whole(b).data());
      }));
    }

    plant(random, trial % 2 == 0 ? a : b, NAN);
    plant(random, a, INFINITY);
    std::vector<double> expected(nest.sizes[0]);
    for (const auto& at : nest.elements) {
      expected[at[0]] = std::clamp<double>(expected_binary(function, a[at[1]], b[at[2]]), clamp.low, clamp.high);
    }
    const auto kernel = [&](const Loop& loop, float* out) {
      binary(function, loop, out, in_place ? out : a.data(), b.data(), clamp);
    };
    on_every_target([&] { require_close(nest.run(in_place ? a : Floats(nest.sizes[0], 99), kernel), expected); });
  }
}

TEST_CASE("integer overflow wraps", "[binary]") {
  const auto apply = [](Binary function, std::int64_t a, std::int64_t b) {
    std::int64_t out = 99;
    binary(function, Loop{}, &out, &a, &b);
    return out;
  };
  CHECK(apply(Binary::Add, INT64_MAX, 1) == INT64_MIN);
  CHECK(apply(Binary::Divide, INT64_MIN, -1) == INT64_MIN);
  CHECK(apply(Binary::FloorDivide, INT64_MIN, -1) == INT64_MIN);
  CHECK(apply(Binary::FloorModulo, INT64_MIN, -1) == 0);
  CHECK(apply(Binary::Power, 2, INT64_MAX) == 0);
}

TEST_CASE("select broadcasts all three inputs", "[binary]") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 40; ++trial) {
    const Nest nest(random, {dense, broadcast, broadcast, broadcast});
    const Floats condition = nest.values(random, 1), a = nest.values(random, 2), b = nest.values(random, 3);
    const Floats blank(nest.sizes[0], 99);
    Floats expected = blank;
    for (const auto& at : nest.elements) expected[at[0]] = condition[at[1]] != 0 ? a[at[2]] : b[at[3]];
    const auto kernel = [&](const Loop& loop, float* out) { select(loop, out, condition.data(), a.data(), b.data()); };
    on_every_target([&] { require_close(nest.run(blank, kernel), expected, 0); });
    REQUIRE(whole(expected) == nest.run(whole(blank), [&](const Loop& loop, std::int64_t* out) {
      select(loop, out, condition.data(), whole(a).data(), whole(b).data());
    }));
  }
}

TEST_CASE("copies slice, transpose, reverse and repeat", "[copy]") {
  std::mt19937 random(3);
  for (int trial = 0; trial < 300; ++trial) {
    CAPTURE(trial);
    const Nest nest(random, {trial % 2 == 0 ? dense : scattered, unrestricted});
    const Floats in = random_floats(random, nest.sizes[1], -1e6, 1e6), blank(nest.sizes[0], 99);
    Floats expected = blank;
    for (const auto& at : nest.elements) expected[at[0]] = in[at[1]];
    on_every_target([&] {
      require_close(nest.run(blank, [&](const Loop& loop, float* out) { copy(loop, out, in.data()); }), expected, 0);
    });
    REQUIRE(whole(expected) ==
            nest.run(whole(blank), [&](const Loop& loop, std::int64_t* out) { copy(loop, out, whole(in).data()); }));
  }
}

TEST_CASE("reductions combine into the output over any axes, and keep NaN", "[reduce]") {
  const std::pair<Reduction, Binary> kinds[] = {{Reduction::Sum, Binary::Add},
                                                {Reduction::Product, Binary::Multiply},
                                                {Reduction::Maximum, Binary::Maximum},
                                                {Reduction::Minimum, Binary::Minimum}};
  std::mt19937 random(4);
  for (int trial = 0; trial < 400; ++trial) {
    CAPTURE(trial);
    const Reduction reduction = kinds[trial % 4].first;
    const Nest nest(random, trial % 3 == 0 ? std::vector{unrestricted, unrestricted} : std::vector{broadcast, dense});
    const Floats before = nest.values(random, 0);
    Floats in = nest.values(random, 1);
    if (reduction == Reduction::Product) {
      for (float& value : in) value = value < 0 ? -1 : 1;
    }
    const auto expected = [&] {
      Floats out = before;
      for (const auto& at : nest.elements) out[at[0]] = expected_binary(kinds[trial % 4].second, out[at[0]], in[at[1]]);
      return out;
    };
    REQUIRE(whole(expected()) == nest.run(whole(before), [&](const Loop& loop, std::int64_t* out) {
      reduce(reduction, loop, out, whole(in).data());
    }));
    if (trial % 5 == 0) plant(random, in, NAN);
    const auto kernel = [&](const Loop& loop, float* out) { reduce(reduction, loop, out, in.data()); };
    const Floats want = expected();
    on_every_target([&] { require_close(nest.run(before, kernel), want, 0); });
  }
}

TEST_CASE("products are summed over any axes", "[reduce]") {
  std::mt19937 random(5);
  for (int trial = 0; trial < 200; ++trial) {
    const Nest nest(random, {broadcast, broadcast, broadcast});
    const Floats before = nest.values(random, 0), a = nest.values(random, 1), b = nest.values(random, 2);
    Floats expected = before;
    for (const auto& at : nest.elements) expected[at[0]] += a[at[1]] * b[at[2]];
    const auto kernel = [&](const Loop& loop, float* out) { sum_products(loop, out, a.data(), b.data()); };
    on_every_target([&] { require_close(nest.run(before, kernel), expected, 0); });
  }
}

TEST_CASE("long sums stay precise, and large squares stay finite", "[reduce]") {
  const Index count = 1'000'003;
  const Floats tenths(count, 0.1F), huge(5, 1e30F);
  const float* addends[] = {tenths.data(), tenths.data(), huge.data()};
  Loop loop;
  loop.append({count, {0, 1}});
  on_every_target([&] {
    float sum = 0;
    reduce(Reduction::Sum, loop, &sum, tenths.data());
    CHECK(sum == Approx(0.1 * count).epsilon(1e-4));
    CHECK(sum_of_squares(addends, 2, 2, count - 2) == Approx(0.04 * (count - 2)).epsilon(2e-6));
    CHECK(sum_of_squares(addends + 2, 1, 1, 4) == Approx(4e60));
  });
}

TEST_CASE("an empty loop touches nothing", "[loop]") {
  Loop loop;
  loop.append({0, {7, 7}});
  loop.append({2, {0, 1}});
  loop.append({3, {1, 0}});
  const Floats in(2, 1);
  Floats out(3, 99);
  reduce(Reduction::Sum, loop, out.data(), in.data());
  CHECK(out == Floats(3, 99));
}

}  // namespace
}  // namespace circlet::kernels::test
