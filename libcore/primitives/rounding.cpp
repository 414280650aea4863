#include "primitives/rounding.h"

#include <cmath>

#include "primitives/host.h"
#include "primitives/movement.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

constexpr int no_slot = -1;

// Of a range's width. Any new scale rounds every value otherwise, which a smaller move is not worth.
constexpr float least_move = 1.0F / 128;

Grid current_grid(const Grid& initial, const float* spans, Index slot) {
  return grid_in_span(initial, {spans[2 * slot], spans[2 * slot + 1]});
}

// Inputs: the gradient of the rounded values, those values, and the spans.
class RangeGate : public Primitive {
 public:
  RangeGate(const Rounding& rounding, Index count, int slot, bool passes_inward)
      : Primitive({.name = "range gate", .overwrites = {0, 1}, .slots = slot + 1}),
        rounding_(rounding),
        count_(count),
        slot_(slot),
        passes_inward_(passes_inward) {}

  void run(const Call& call) const override {
    const auto [begin, end] = call.part.of(call.samples * count_, kernels::cache_line_floats);
    const auto [low, high] = current_grid(rounding_.grid, call.in(2), slot_).span();
    call.host->ranges[slot_].pressure +=
        kernels::gate_saturated({rounding_.open, {low, high}, passes_inward_}, end - begin, call.in(1) + begin,
                                call.in(0) + begin, call.out() + begin);
  }

 private:
  Rounding rounding_;
  Index count_;
  int slot_;
  bool passes_inward_;
};

class Round : public Primitive {
 public:
  Round(const Rounding& rounding, Index count, int slot = no_slot, bool passes_inward = false)
      : Primitive({.name = "round", .differentiable = {0}, .overwrites = {0}, .slots = slot + 1}),
        rounding_(rounding),
        count_(count),
        slot_(slot),
        passes_inward_(passes_inward) {}

  void run(const Call& call) const override {
    const auto [begin, end] = call.part.of(call.samples * count_, kernels::cache_line_floats);
    const Grid grid = slot_ == no_slot ? rounding_.grid : current_grid(rounding_.grid, call.in(1), slot_);
    const kernels::Extremes seen =
        round_to_steps(grid.steps(), rounding_.activation, end - begin, call.in(0) + begin, call.out() + begin);
    if (slot_ != no_slot && call.host->trains) call.host->ranges[slot_].seen.include(seen);
  }

  void gradient(Backward& b) const override {
    if (slot_ == no_slot || !rounding_.can_saturate) return b.give(0, gated(b.gradient, b.output, rounding_.open));
    b.give(0, b.output.graph->add({std::make_shared<RangeGate>(rounding_, count_, slot_, passes_inward_),
                                   {b.gradient.id, b.output.id, b.input(1).id},
                                   b.output.shape()}));
  }

 private:
  Rounding rounding_;
  Index count_;
  int slot_;
  bool passes_inward_;
};

}  // namespace

Value rounded(Value x, const Rounding& rounding) {
  return x.graph->add({std::make_shared<Round>(rounding, x.count()), {x.id}, x.shape()});
}

Value rounded_in_span(Value x, const Rounding& rounding, const MovingRange& range) {
  auto primitive = std::make_shared<Round>(rounding, x.count(), range.slot, range.passes_inward);
  return x.graph->add({std::move(primitive), {x.id, range.spans.id}, x.shape()});
}

Grid grid_in_span(const Grid& initial, kernels::Extremes span) {
  const auto [low, high] = initial.span();
  if (std::max(std::abs(span.low - low), std::abs(span.high - high)) <= least_move * (high - low)) return initial;
  const bool is_symmetric = initial.codes == code_range(TensorType::Int16) && initial.zero_point == 0;
  return grid_covering(span, initial.codes, is_symmetric).value_or(initial);
}

Value behind_rounding(Value x) {
  while ((x = behind_reshapes(x)).as<Round>() != nullptr) x = x.input(0);
  return x;
}

}  // namespace circlet
