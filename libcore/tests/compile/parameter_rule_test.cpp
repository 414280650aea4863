// What the parameter rule tells by a constant's place and values.
#include <cmath>
#include <numbers>
#include <random>

#include "catch.h"
#include "jobs/check/check.h"
#include "jobs/train/frozen_constants.h"
#include "jobs/train/run_identity.h"
#include "jobs/train/training.h"
#include "select/front_end.h"
#include "support/case_trial.h"

namespace circlet::test {
namespace {

// Builds on a tensor of [1, 16, 32].
struct RuleNet : ModelBuilder {
  std::mt19937 random{1};

  int learned(const Shape& shape) { return constant(draw(shape, -1, 1, random)); }
  int layer(int x, int weights) {
    return op("FULLY_CONNECTED", {x, weights, -1}, {"FullyConnectedOptions", {{"keep_num_dims", 1}}});
  }
  int layer(int x) { return layer(x, learned({32, tensor(x).shape.back()})); }
  int start() { return layer(input({1, 16, 32})); }

  bool trains(int stored, ParameterRule rule = ParameterRule::Current) {
    return std::ranges::any_of(find_constant_uses(model(), 0, rule),
                               [&](const ConstantUse& use) { return use.is_parameter && use.tensor == stored; });
  }
};

NdArray matrix_of(Index rows, Index columns, const std::function<double(double, double)>& element) {
  return tabulate({rows, columns},
                  [&](const Shape& at) { return element(static_cast<double>(at[0]), static_cast<double>(at[1])); });
}

TEST_CASE("parameter rule: a learned matrix ahead of a layer trains, and masks, tables and anchors do not") {
  const auto trains = [](const NdArray& matrix, const std::string& next, ParameterRule rule = ParameterRule::Current) {
    RuleNet net;
    const int added = net.constant(matrix);
    const int sum = net.op("ADD", {net.start(), added});
    const Options options = next == "SOFTMAX" ? Options{"SoftmaxOptions", {{"beta", 1.0}}} : Options{};
    net.output(next.empty() ? sum : net.layer(net.op(next, {sum}, options)));
    return net.trains(added, rule);
  };
  std::mt19937 random(2);
  const NdArray positions = draw({16, 32}, -0.1, 0.1, random);
  CHECK(trains(positions, "TANH"));
  CHECK_FALSE(trains(positions, "TANH", ParameterRule::First));
  CHECK_FALSE(trains(positions, "SOFTMAX"));
  CHECK_FALSE(trains(positions, ""));
  const auto sinusoid = [](double place, double unit) {
    return std::sin(place / std::pow(1e4, std::floor(unit / 2) / 16) + std::fmod(unit, 2) * std::numbers::pi / 2);
  };
  const auto over_picture = [&](double place, double unit) {
    return sinusoid(unit < 16 ? std::floor(place / 4) : std::fmod(place, 4), std::fmod(unit, 16));
  };
  CHECK_FALSE(trains(matrix_of(16, 32, sinusoid), "TANH"));
  CHECK_FALSE(trains(map(matrix_of(16, 32, sinusoid), [](double x) { return std::round(x * 127) / 127; }), "TANH"));
  CHECK_FALSE(trains(matrix_of(16, 32, over_picture), "TANH"));
  CHECK_FALSE(trains(matrix_of(16, 32, [](double row, double column) { return column > row ? -100 : 0; }), "TANH"));
}

TEST_CASE("parameter rule: a group normalization's scale and offset train") {
  RuleNet net;
  const int x = net.op("RESHAPE", {net.start(), net.indexes({1, 16, 4, 8})});
  const auto mean_of = [&](int values) {
    return net.op("MEAN", {values, net.indexes({1, 3})}, {"ReducerOptions", {{"keep_dims", 1}}});
  };
  const int scale = net.constant(filled({1, 1, 4, 8}, 1)), offset = net.learned({1, 1, 4, 8});
  const int mean = mean_of(x);
  const int inverse = net.op("MUL", {net.op("RSQRT", {mean_of(net.op("SQUARED_DIFFERENCE", {x, mean}))}), scale});
  const int shift = net.op("SUB", {offset, net.op("MUL", {mean, inverse})});
  const int later = net.learned({4, 8});
  net.output(net.op("MUL", {net.op("ADD", {net.op("MUL", {x, inverse}), shift}), later}));
  CHECK(net.trains(scale));
  CHECK(net.trains(offset));
  CHECK_FALSE(net.trains(later));

  const auto frozen_with = [&](const Selection& selection) {
    return find_frozen_constants(compile_training(prepare(net.model(), {}, &selection, {}), {}, 4, {}), selection.rule);
  };
  REQUIRE(frozen_with({}).size() == 1);
  CHECK(frozen_with({})[0].tensor.tensor == later);
  CHECK(frozen_with({.train = {"*", net.tensor(later).name}}).empty());
  CHECK(frozen_with({.rule = ParameterRule::First}).size() == 3);
}

TEST_CASE("parameter rule: a checkpoint that names none has the first") {
  TrainSettings settings;
  adopt_open_settings({{"the parameter rule", "2"}}, settings);
  CHECK(settings.selection.rule == ParameterRule::Current);
  adopt_open_settings({}, settings);
  CHECK(settings.selection.rule == ParameterRule::First);
}

TEST_CASE("parameter rule: a front end stays frozen, unless it is the whole model") {
  const NdArray filters =
      matrix_of(16, 17, [](double band, double bin) { return std::max(0.0, 1.5 - std::abs(bin - band)); });
  const NdArray basis = matrix_of(17, 32, [](double bin, double time) {
    return std::sin(std::numbers::pi * time / 32) * std::cos(2 * std::numbers::pi * bin * time / 32);
  });
  for (const bool has_operator : {false, true}) {
    RuleNet net;
    const int transform = net.constant(basis), bank = net.constant(filters);
    const int x = net.input({16, 1, 32});
    const int spectrum =
        has_operator ? net.op("COMPLEX_ABS", {net.op("RFFT2D", {x, net.indexes({1, 32})}, {}, {TensorType::Complex64})},
                              {}, {TensorType::Float32})
                     : net.op("SQUARE", {net.layer(x, transform)});
    const int features = net.op("LOG", {net.layer(spectrum, bank)});
    CHECK(net.trains(bank));
    const int weights = net.learned({4, 16});
    net.output(net.layer(features, weights));
    CHECK_FALSE(net.trains(transform));
    CHECK_FALSE(net.trains(bank));
    CHECK(net.trains(weights));
    CHECK(find_front_end(net.model(), net.subgraph()) == std::vector{true, true, true, true, false});
  }
}

TEST_CASE("a window that does not fit an open size is no error until the size is given") {
  RuleNet net;
  const int x = net.input({1, 1, 1, 1});
  net.tensor(x).shape_signature = {-1, 1, -1, 1};
  const Options valid{"Conv2DOptions", {{"padding", 1}, {"stride_w", 1}, {"stride_h", 1}}};
  const int y =
      net.op("CONV_2D", {x, net.learned({2, 1, 8, 1}), net.learned({2})}, valid, {.shape = Shape{1, 1, 1, 2}});
  net.tensor(y).shape_signature = {-1, 1, -1, 2};
  net.output(y);
  const auto has_error = [&](const EntryRequest& request) {
    return std::ranges::count(validate(net.model(), Purpose::Train, request, std::nullopt), Severity::Error,
                              &Diagnostic::severity) > 0;
  };
  CHECK_FALSE(has_error({}));
  CHECK_FALSE(has_error({.input_shapes = {"1,1,20,1"}}));
  CHECK(has_error({.input_shapes = {"1,1,4,1"}}));
}

}  // namespace
}  // namespace circlet::test
