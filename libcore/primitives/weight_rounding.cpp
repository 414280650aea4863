// The part of rounding.h that is about weights.
#include "graph/primitive.h"
#include "primitives/rounding.h"

namespace circlet {
namespace {

// Of their width in the file. Weights that shrink further have lost two bits, and get a finer grid.
constexpr float least_weight_share = 0.25F;

// In steps. Weights saturate this far before their channel takes a new scale, which rounds all the others anew.
constexpr float most_overhang = 1.5F;

// The share of a step that the master copies are spread over. The last layers' stop short of where a code would change.
constexpr float hidden_spread = 0.5F, last_spread = 0.9995F;

// Evenly spread over -0.5 to 0.5.
float place_in_step(Index element) {
  auto bits = static_cast<std::uint32_t>(element + 1) * 0x9E3779B1U;
  bits = (bits ^ bits >> 15) * 0x85EBCA77U;
  return static_cast<float>((bits ^ bits >> 13) >> 8) * 0x1p-24F - 0.5F;
}

class WeightChannels {
 public:
  WeightChannels(ChannelGrids grids, Index count, bool follows)
      : grids_(std::move(grids)), count_(count), is_symmetric_(grids_.is_symmetric()), follows_(follows) {}

  Index size() const { return std::ssize(grids_.grids); }

  float step(Index channel) const { return grids_.grids[channel].scale; }

  kernels::Extremes extremes(const float* weights, Index channel) const {
    kernels::Extremes values{0, 0};
    for_each_run(channel, [&](Index first, Index run) {
      const float* x = weights + first;
      values.include(run == 1 ? kernels::Extremes{*x, *x} : kernels::extremes_of(run, x));
    });
    return values;
  }

  Grid fitted_grid(const float* weights, Index channel) const {
    return covering(extremes(weights, channel), narrow_grid(channel));
  }

  Grid trained_grid(const float* weights, kernels::Extremes stored, Index channel) const {
    Grid grid = narrow_grid(channel);
    // Some files do use the lowest code, 4-bit ones above all.
    if (stored.low < grid.span().low - grid.scale / 2) grid = grids_.grids[channel];
    if (!follows_) return grid;
    const kernels::Extremes values = extremes(weights, channel);
    const float overhang = most_overhang * grid.scale;
    const bool fits = values.low >= grid.span().low - overhang && values.high <= grid.span().high + overhang;
    const bool fills = values.high - values.low >= least_weight_share * (stored.high - stored.low);
    return fits && fills ? grid : covering(values, grid);
  }

  template <class Visit>
  void for_each_run(Index channel, Visit visit) const {
    for (Index first = channel * grids_.run; first < count_; first += size() * grids_.run) visit(first, grids_.run);
  }

 private:
  Grid narrow_grid(Index channel) const {
    Grid grid = grids_.grids[channel];
    if (is_symmetric_) grid.codes = grid.codes.narrow();
    return grid;
  }
  Grid covering(kernels::Extremes values, const Grid& grid) const {
    return grid_covering(values, grid.codes, is_symmetric_).value_or(grid);
  }

  ChannelGrids grids_;
  Index count_;
  bool is_symmetric_, follows_;
};

class ChannelExtremes : public Primitive {
 public:
  explicit ChannelExtremes(WeightChannels channels)
      : Primitive({.name = "channel extremes"}), channels_(std::move(channels)) {}

  void run(const Call& call) const override {
    const auto [begin, end] = call.part.of(channels_.size());
    for (Index channel = begin; channel < end; ++channel) {
      const auto [low, high] = channels_.extremes(call.in(0), channel);
      call.out()[2 * channel] = low;
      call.out()[2 * channel + 1] = high;
    }
  }

 private:
  WeightChannels channels_;
};

class SpreadWeights : public Primitive {
 public:
  SpreadWeights(WeightChannels channels, float share)
      : Primitive({.name = "spread weights", .overwrites = {0}}), channels_(std::move(channels)), share_(share) {}

  void run(const Call& call) const override {
    const auto [begin, end] = call.part.of(channels_.size());
    const float* stored = call.in(0);
    float* spread = call.out();
    for (Index channel = begin; channel < end; ++channel) {
      const float width = share_ * channels_.step(channel);
      channels_.for_each_run(channel, [&](Index first, Index run) {
        for (Index i = first; i < first + run; ++i) spread[i] = stored[i] + width * place_in_step(i);
      });
    }
  }

 private:
  WeightChannels channels_;
  float share_;
};

class RoundWeights : public Primitive {
 public:
  explicit RoundWeights(WeightChannels channels)
      : Primitive({.name = "round weights", .differentiable = {0}}), channels_(std::move(channels)) {}

  void run(const Call& call) const override {
    const auto [begin, end] = call.part.of(channels_.size());
    for (Index channel = begin; channel < end; ++channel) {
      const kernels::Extremes stored{call.in(1)[2 * channel], call.in(1)[2 * channel + 1]};
      const kernels::Steps steps = channels_.trained_grid(call.in(0), stored, channel).steps();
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

Value channel_extremes(Value weights, const ChannelGrids& grids) {
  auto primitive = std::make_shared<ChannelExtremes>(WeightChannels(grids, weights.count(), false));
  return weights.graph->add({std::move(primitive), {weights.id}, {std::ssize(grids.grids), 2}});
}

Value spread_within_steps(Value weights, const ChannelGrids& grids, bool keeps_to_middle) {
  auto primitive = std::make_shared<SpreadWeights>(WeightChannels(grids, weights.count(), false),
                                                   keeps_to_middle ? hidden_spread : last_spread);
  return weights.graph->add({std::move(primitive), {weights.id}, weights.shape()});
}

Value rounded_weights(Value weights, Value stored_extremes, ChannelGrids grids, bool follows) {
  auto primitive = std::make_shared<RoundWeights>(WeightChannels(std::move(grids), weights.count(), follows));
  return weights.graph->add({std::move(primitive), {weights.id, stored_extremes.id}, weights.shape()});
}

std::vector<Grid> grids_after_training(std::span<const float> weights, std::span<const float> stored,
                                       const ChannelGrids& grids, bool follows) {
  const WeightChannels channels(grids, std::ssize(weights), follows);
  std::vector<Grid> trained;
  trained.reserve(channels.size());
  for (Index channel = 0; channel < channels.size(); ++channel) {
    trained.push_back(channels.trained_grid(weights.data(), channels.extremes(stored.data(), channel), channel));
  }
  return trained;
}

std::vector<Grid> grids_for_weights(std::span<const float> weights, const ChannelGrids& grids) {
  const WeightChannels channels(grids, std::ssize(weights), true);
  std::vector<Grid> fitted;
  fitted.reserve(channels.size());
  for (Index channel = 0; channel < channels.size(); ++channel) {
    fitted.push_back(channels.fitted_grid(weights.data(), channel));
  }
  return fitted;
}

}  // namespace circlet
