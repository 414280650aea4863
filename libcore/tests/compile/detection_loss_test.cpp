// The matching of objects to places, and the losses that follow from it.
#include <array>
#include <cmath>
#include <functional>

#include "backends/cpu/cpu_backend.h"
#include "catch.h"
#include "compile/logistic_inputs.h"
#include "memory/plan_search.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/detection.h"
#include "primitives/exchange.h"
#include "primitives/movement.h"
#include "primitives/reduction.h"
#include "primitives/rounding.h"
#include "primitives/slot_names.h"
#include "primitives/unary.h"
#include "primitives/update.h"
#include "runtime/executor.h"

namespace circlet::test {
namespace {

using MatchRule = prim::Matching::Rule;
using Numbers = std::vector<float>;

// One picture, whose inputs are given. It takes what the graph emits.
struct OneScene : Batch, OutputSink {
  Index runs() const override { return 1; }
  Index samples_per_run() const override { return 1; }
  Index samples_in(Index /*run*/) const override { return 1; }
  Index first_sample_of(Index run) const override { return run; }
  void read_input(int input, Index /*run*/, std::span<float> out) const override {
    std::ranges::copy(inputs[input], out.begin());
  }
  void read_input(int /*input*/, Index /*run*/, std::span<Index> /*out*/) const override {}
  void read_target(const TargetName& /*target*/, Index /*run*/, std::span<float> /*out*/) const override {}
  void write(int /*output*/, Index /*run*/, std::span<const float> values) const override {
    emitted.assign(values.begin(), values.end());
  }
  void write(int /*output*/, Index /*run*/, std::span<const Index> /*values*/) const override {}

  Value rows(Numbers numbers, Index width) {
    inputs.push_back(std::move(numbers));
    return model_input(graph, static_cast<int>(inputs.size()) - 1, {1, std::ssize(inputs.back()) / width, width},
                       Element::Real);
  }

  // Four along the picture's middle line.
  Value anchors(float size) {
    Numbers numbers;
    for (const float x : {0.125F, 0.375F, 0.625F, 0.875F}) numbers.insert(numbers.end(), {0.5F, x, size, size});
    return constant(graph, numbers, {4, 4});
  }

  Numbers values_of(Value value) {
    emit_output(value, 0);
    const Program program = make_program(graph, {.backend = cpu::backend()});
    const Layout layout = lay_out(program, Strategy{1, 1, 1}, cpu::plan_target());
    const Model model;
    Executor(model, program, layout).infer(*this, this);
    return emitted;
  }

  // Returns the loss, whose gradient by the last input has to be its slope.
  double checked_loss(Value gradient) {
    const Value kept = keep(total(sum_to(gradient, zeros(graph, gradient.shape()))));
    const Program program = make_program(graph, {.backend = cpu::backend()});
    const Layout layout = lay_out(program, Strategy{1, 1, 1}, cpu::plan_target());
    const Model model;
    Executor executor(model, program, layout);
    const auto loss_now = [&] { return executor.train(*this, 1, {})[metric::loss]; };
    const double loss = loss_now();
    const Numbers slopes(executor.read(kept.id).begin(), executor.read(kept.id).end());
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      constexpr float step = 1e-3F;
      float& number = inputs.back()[i];
      number += step;
      const double above = loss_now();
      number -= 2 * step;
      const double below = loss_now();
      number += step;
      CAPTURE(i);
      CHECK(slopes[i] == Approx((above - below) / (2 * step)).epsilon(0.01).margin(2e-3));
    }
    return loss;
  }

  Graph graph;
  std::vector<Numbers> inputs;
  mutable Numbers emitted;
};

TEST_CASE_METHOD(OneScene, "detection: an object takes the anchors that overlap it by half, and its best one") {
  // An object, one that is too small for any anchor, a crowd, and a row that pads.
  const Value objects = rows({0.05F, 0.3F, 0.45F, 0.7F, 0, 0, 0.62F, 0.5F, 0.64F, 0.52F, 1,  0,  //
                              0.7F,  0,    1,     1,    0, 1, 0,     0,    1,     1,     -1, 0},
                             6);
  const bool by_position = GENERATE(false, true);
  const Value matches =
      match_anchors(by_position ? MatchRule::Position : MatchRule::Overlap, objects, anchors(by_position ? 1 : 0.4F));
  CHECK(values_of(matches) == Numbers{0, 1, 0, 1, 1, 1, -2, 0});
}

TEST_CASE_METHOD(OneScene, "detection: a grid's cell takes the object whose centre it holds") {
  const Value objects = rows({0.2F, 0.1F, 1, 0.5F, 0, 0, 0, 0.6F, 0.1F, 0.7F, 0, 1}, 6);
  CHECK(values_of(match_cells(objects, 2, 3)) == Numbers{-1, 0, 0, 1, -1, 0, -2, 0, -1, 0, -1, 0});
}

TEST_CASE_METHOD(OneScene, "detection: aligned places are to score in proportion to the best overlap") {
  const Value objects = rows({0, 0, 0.5F, 1, 1, 0}, 6);
  const Value boxes = rows({0.25F, 0.5F, 0.5F, 0.8F, 0.25F, 0.5F, 0.5F, 0.4F, 0.25F, 0.5F, 0.5F, 1, 0, 0, 0, 0}, 4);
  const Numbers matches =
      values_of(match_predictions(objects, boxes, rows({9, 0, 0, 30, 0, 0, 0, 0}, 2), anchors(0.25F)));
  CHECK(matches[1] == Approx(0.8));
  CHECK(matches[3] == Approx(0.8 * std::sqrt(2) / 64));
  CHECK(matches[4] == -1);  // its box is right, but its cell lies outside
}

TEST_CASE_METHOD(OneScene, "detection: score losses count objects and background, and no crowd") {
  const Value objects = rows({0, 0, 1, 1, 0, 0}, 6), matches = rows({-1, 0, 0, 1, -2, 0, 0, 1, -1, 0, -1, 0}, 2);
  const Value logits = rows({0, 0, 0, 0, 5, -5, 0, 0, 0, 1, 0, 2}, 2);
  const auto against = [](double logit) { return std::log1p(std::exp(logit)); };
  SECTION("focal") {
    const auto easing = [&](double logit) { return 0.75 * against(logit) / std::pow(1 + std::exp(-logit), 2); };
    CHECK(checked_loss(score_loss({}, logits, matches, objects)) ==
          Approx((2 * easing(0) / 3 + 6 * easing(0) + easing(1) + easing(2)) / 2));
  }
  SECTION("hard negatives") {
    const prim::ScoreLoss term{
        .kind = kernels::Loss::CrossEntropy, .has_background = true, .negatives_per_positive = 1};
    CHECK(checked_loss(score_loss(term, logits, matches, objects)) ==
          Approx((2 * against(0) + against(1) + against(2)) / 2));
  }
  SECTION("a grid") {
    const prim::ScoreLoss term{
        .kind = kernels::Loss::CrossEntropy, .has_background = true, .averages_places = true, .object_weight = 20};
    CHECK(checked_loss(score_loss(term, logits, matches, objects)) ==
          Approx((41 * against(0) + against(1) + against(2)) / 6));
  }
}

TEST_CASE_METHOD(OneScene, "detection: box losses measure what the boxes decode to") {
  const Value objects = rows({0.1F, 0.3F, 0.3F, 0.7F, 0, 0}, 6), matches = rows({0, 1, -1, 0, -2, 0, -1, 0}, 2);
  const auto first_of_four = [&](Numbers box) {
    const Index width = std::ssize(box);
    box.resize(4 * width, 0.5F);
    return rows(box, width);
  };
  SECTION("an SSD's") {
    // The centre is right, the height is 0.5 off, and the width 2.
    const Value boxes = first_of_four({0, 1.875F, 0.5F, 5 * std::log(0.5F) + 2});
    CHECK(checked_loss(box_loss({.scales = {10, 10, 5, 5}}, boxes, matches, objects, anchors(0.4F))) ==
          Approx(0.125 + 1.5));
  }
  SECTION("MediaPipe's") {
    // In hundredths of the picture: x is off by a fifth of the width. A keypoint follows.
    const prim::BoxLoss term{
        .scales = {100, 100, 100, 100}, .x_first = true, .is_linear = true, .at_object_size = true};
    CHECK(checked_loss(box_loss(term, first_of_four({11.5F, 0, 20, 40, 7, 7}), matches, objects, anchors(1))) ==
          Approx(1.5));
  }
  SECTION("GIoU") {
    CHECK(checked_loss(box_loss({}, first_of_four({0.3F, 0.7F, 0.2F, 0.4F}), matches, objects, {})) ==
          Approx(1 - 0.02 / 0.14 + 0.04 / 0.18));
  }
  SECTION("GIoU of boxes that lie apart") {
    CHECK(checked_loss(box_loss({}, first_of_four({0.8F, 0.5F, 0.2F, 0.2F}), matches, objects, {})) ==
          Approx(1 + 0.2 / 0.32));
  }
}

TEST_CASE_METHOD(OneScene, "detection: logits are found behind rounding and among other numbers") {
  const Rounding coarse{{0.25F, 0, {0, 4}}};
  const Value boxes = rounded(rows({0.1F, 0.2F}, 1), coarse), scores = rounded(logistic(rows({-20, 3}, 1)), coarse);
  const Value output = rounded(transpose(concatenate(std::array{boxes, scores}, 2), {0, 2, 1}), coarse);
  CHECK(values_of(ahead_of_logistics(output)) == Numbers{0.1F, 0.2F, -20, 3});
}

}  // namespace
}  // namespace circlet::test
