#include "primitives/rounding.h"

#include "primitives/host.h"
#include "primitives/movement.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

constexpr int no_slot = -1;

class Round : public Primitive {
 public:
  Round(const Rounding& rounding, Index count, int slot)
      : Primitive({.name = "round", .differentiable = {0}, .overwrites = {0}, .slots = slot + 1}),
        rounding_(rounding),
        count_(count),
        slot_(slot) {}

  void run(const Call& call) const override {
    const auto [begin, end] = call.part.of(call.samples * count_, kernels::cache_line_floats);
    const float* span = slot_ == no_slot ? nullptr : call.in(1) + Index{2} * slot_;
    const Grid grid = span == nullptr ? rounding_.grid : grid_in_span(rounding_.grid, {span[0], span[1]});
    const kernels::Extremes seen =
        round_to_steps(grid.steps(), rounding_.activation, end - begin, call.in(0) + begin, call.out() + begin);
    if (span != nullptr && call.host->trains) call.host->extremes[slot_].include(seen);
  }

  void gradient(Backward& b) const override { b.give(0, gated(b.gradient, b.output, rounding_.open)); }

 private:
  Rounding rounding_;
  Index count_;
  int slot_;
};

class WeightChannels {
 public:
  WeightChannels(ChannelGrids grids, Index count, bool follows)
      : grids_(std::move(grids)), count_(count), is_symmetric_(grids_.is_symmetric()), follows_(follows) {}

  Index size() const { return std::ssize(grids_.grids); }

  Grid grid_for(const float* weights, Index channel) const {
    Grid grid = grids_.grids[channel];
    if (is_symmetric_) grid.codes = grid.codes.narrow();
    if (!follows_) return grid;
    kernels::Extremes values;
    for_each_run(channel, [&](Index first, Index run) {
      const float* x = weights + first;
      values.include(run == 1 ? kernels::Extremes{*x, *x} : kernels::extremes_of(run, x));
    });
    return grid_covering(values, grid.codes, is_symmetric_).value_or(grid);
  }

  template <class Visit>
  void for_each_run(Index channel, Visit visit) const {
    for (Index first = channel * grids_.run; first < count_; first += size() * grids_.run) visit(first, grids_.run);
  }

 private:
  ChannelGrids grids_;
  Index count_;
  bool is_symmetric_, follows_;
};

class RoundWeights : public Primitive {
 public:
  explicit RoundWeights(WeightChannels channels)
      : Primitive({.name = "round weights", .differentiable = {0}}), channels_(std::move(channels)) {}

  void run(const Call& call) const override {
    const auto [begin, end] = call.part.of(channels_.size());
    for (Index channel = begin; channel < end; ++channel) {
      const kernels::Steps steps = channels_.grid_for(call.in(0), channel).steps();
      channels_.for_each_run(channel, [&](Index first, Index run) {
        round_to_steps(steps, {}, run, call.in(0) + first, call.out() + first);
      });
    }
  }

  void gradient(Backward& b) const override { b.give(0, b.gradient); }

 private:
  WeightChannels channels_;
};

}  // namespace

Value rounded(Value x, const Rounding& rounding) {
  return x.graph->add({std::make_shared<Round>(rounding, x.count(), no_slot), {x.id}, x.shape()});
}

Value rounded_in_span(Value x, const Rounding& rounding, Value spans, int slot) {
  return x.graph->add({std::make_shared<Round>(rounding, x.count(), slot), {x.id, spans.id}, x.shape()});
}

Grid grid_in_span(const Grid& initial, kernels::Extremes span) {
  if (span.low == initial.span().low && span.high == initial.span().high) return initial;
  const bool is_symmetric = initial.codes == code_range(TensorType::Int16) && initial.zero_point == 0;
  return grid_covering(span, initial.codes, is_symmetric).value_or(initial);
}

Value rounded_weights(Value weights, ChannelGrids grids, bool follows) {
  auto primitive = std::make_shared<RoundWeights>(WeightChannels(std::move(grids), weights.count(), follows));
  return weights.graph->add({std::move(primitive), {weights.id}, weights.shape()});
}

std::vector<Grid> grids_for_weights(std::span<const float> weights, const ChannelGrids& grids, bool follows) {
  const WeightChannels channels(grids, std::ssize(weights), follows);
  std::vector<Grid> fitted;
  fitted.reserve(channels.size());
  for (Index channel = 0; channel < channels.size(); ++channel) {
    fitted.push_back(channels.grid_for(weights.data(), channel));
  }
  return fitted;
}

Value behind_rounding(Value x) {
  while ((x = behind_reshapes(x)).as<Round>() != nullptr) x = x.input(0);
  return x;
}

}  // namespace circlet
